import { type Command, outcome } from '../command.js';
import { count } from '../options.js';
import { clip, table } from '../style.js';

export const audit: Command<[string?], { limit?: number }> = {
  usage: 'audit [key]',
  summary: 'List the answers to dialogs, by rule or by person, oldest first',
  options: [['--limit <n>', 'only the last n (default: 100)', count]],
  examples: ['audit', 'audit fix --limit 10 --json'],
  run: async ({ client, scope, target }, [key], { limit }) =>
    outcome(await client.call('audit.list', { ...(key === undefined ? scope : target(key)), limit }), {
      note: (entries) => (entries.length ? '' : 'No dialog has been answered.'),
      text(entries, style) {
        const rows = entries.map(({ at, address, answer, confirmed, by, detail, kind, text }) => [
          ...[new Date(at).toLocaleString('sv'), address],
          style[answer === 'allow' ? 'green' : 'yellow'](clip(answer ?? 'closed', 30)) + (confirmed ? '' : ' (unconfirmed)'),
          ...[detail ? `${by} (${clip(detail, 40)})` : by, kind, clip(text, 80)],
        ]);
        return rows.length ? table([['TIME', 'SESSION', 'ANSWER', 'BY', 'DIALOG', 'REQUEST'].map(style.dim), ...rows]) : '';
      },
    }),
};
