import { type Command, outcome } from '../command.js';
import { count } from '../options.js';
import { age, clip, table } from '../style.js';
import { paintState } from '../views.js';

export const receipts: Command<[string], { limit?: number }> = {
  usage: 'receipts <key>',
  summary: "List a session's sends, oldest first",
  options: [['--limit <n>', 'only the last n', count]],
  examples: ['receipts fix', 'receipts fix --limit 5 --json'],
  run: async ({ client, target }, [key], { limit }) =>
    outcome(await client.call('chat.receipts', { ...target(key), limit }), {
      note: (list) => (list.length ? '' : 'No sends yet.'),
      text(list, style) {
        const rows = list.map(({ id, createdAt, state, reason, turn, reply }) => [
          ...[id, age(createdAt), paintState(state, style), reason ?? ''],
          ...[turn ? paintState(turn.state, style) : '', clip(reply ?? '', 50)],
        ]);
        return rows.length ? table([['ID', 'AGE', 'STATE', 'REASON', 'TURN', 'REPLY'].map(style.dim), ...rows]) : '';
      },
    }),
};
