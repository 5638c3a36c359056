import { LOCAL_HOST } from '../../protocol/keys.js';
import { shellWord } from '../../protocol/text.js';
import type { Schedule } from '../../protocol/types.js';
import { gather, when } from '../automation.js';
import { type Command, outcome } from '../command.js';
import { clip, type Style, table } from '../style.js';
import { paintState, receiptLine } from '../views.js';

export const scheduled = (schedule: Schedule) =>
  outcome(schedule, {
    text({ id, address, nextAt, timeZone, receipt, error }, style) {
      if (nextAt === null) return `It has fired: ${receipt ? receiptLine(receipt, style) : error}`;
      return `${style.cyan('scheduled')}: next firing ${when(nextAt, timeZone)} ${style.dim(`· ${address} · id ${id}`)}`;
    },
    note: ({ id, host, nextAt }, style) =>
      nextAt
        ? style.dim(
            `End it with: signalbox schedule rm ${shellWord(id)}${host === LOCAL_HOST ? '' : ` --host ${shellWord(host)}`}`,
          )
        : '',
  });

function lastFiring({ receipt, error }: Schedule, style: Style): string {
  if (error || !receipt) return style.red(clip(error ?? '', 40));
  const { state, reason, turn, verification } = receipt;
  if (verification?.state === 'failed') return style.red('verification failed');
  return paintState(turn?.state ?? state, style) + (reason ? ` (${reason})` : '');
}

export const scheduleLs: Command<[string?]> = {
  usage: 'schedule ls [key]',
  summary: 'List the timers and schedules, soonest first',
  examples: ['schedule ls', 'schedule ls fix --json'],
  run: async (context, [key]) =>
    outcome(
      await gather(
        context,
        key,
        (where) => context.client.call('schedules.list', where),
        ({ nextAt }) => nextAt ?? '',
      ),
      {
        note: (list) => (list.length ? '' : 'No schedules. Make one with: signalbox send KEY "your prompt" --in 20m'),
        text(list, style) {
          const rows = list.map((one) => [
            ...[
              one.id,
              one.address + (one.replyTo ? ` → ${one.replyTo}` : ''),
              one.nextAt ? when(one.nextAt, one.timeZone) : '',
              one.cron ?? 'once',
            ],
            ...[`${one.fired}${one.skipped ? ` (${one.skipped} skipped)` : ''}`, lastFiring(one, style), clip(one.text, 40)],
          ]);
          return rows.length ? table([['ID', 'SESSION', 'NEXT', 'WHEN', 'FIRED', 'LAST', 'PROMPT'].map(style.dim), ...rows]) : '';
        },
      },
    ),
};

export const scheduleRm: Command<[string]> = {
  usage: 'schedule rm <id>',
  summary: 'End a timer or a schedule',
  examples: ['schedule rm nightly'],
  run: async ({ client, scope: { host } }, [id]) =>
    outcome(await client.call('schedules.delete', { id, host }), { text: (value) => `Ended ${value.id} of ${value.address}` }),
};
