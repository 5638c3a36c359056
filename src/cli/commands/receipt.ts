import { type Command, outcome } from '../command.js';
import { receiptLine } from '../views.js';

export const receipt: Command<[string]> = {
  usage: 'receipt <id>',
  summary: 'Show what became of a send',
  examples: ['receipt deploy-42 --json'],
  run: async ({ client, scope: { host } }, [id]) =>
    outcome(await client.call('chat.receipt', { id, host }), {
      text: (value, style) => receiptLine(value, style) + (value.reply ? `\n\n${value.reply}` : ''),
    }),
};
