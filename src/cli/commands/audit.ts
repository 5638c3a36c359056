import { gather } from '../automation.js';
import { type Command, outcome } from '../command.js';
import { count } from '../options.js';
import { clip, table } from '../style.js';

export const audit: Command<[string?], { limit?: number }> = {
  usage: 'audit [key]',
  summary: 'List the answers to dialogs, by rule or by person, oldest first',
  options: [['--limit <n>', 'only the last n (default: 100)', count]],
  examples: ['audit', 'audit fix --limit 10 --json'],
  async run(context, [key], { limit = 100 }) {
    const all = await gather(
      context,
      key,
      (where) => context.client.call('audit.list', { ...where, limit }),
      ({ at }) => at,
    );
    return outcome(all.slice(-limit), {
      note: (entries) => (entries.length ? '' : 'No dialog has been answered.'),
      text(entries, style) {
        const rows = entries.map(({ at, address, answer, confirmed, by, detail, kind, text }) => [
          ...[new Date(at).toLocaleString('sv'), address],
          style[answer === 'allow' ? 'green' : 'yellow'](clip(answer ?? 'closed', 30)) + (confirmed ? '' : ' (unconfirmed)'),
          ...[detail ? `${by} (${clip(detail, 40)})` : by, kind, clip(text, 80)],
        ]);
        return rows.length ? table([['TIME', 'SESSION', 'ANSWER', 'BY', 'DIALOG', 'REQUEST'].map(style.dim), ...rows]) : '';
      },
    });
  },
};
