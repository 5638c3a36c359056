import { type Command, outcome } from '../command.js';
import { receiptLine } from '../views.js';

export const cancel: Command<[string]> = {
  usage: 'cancel <id>',
  summary: 'Take a send off the queue',
  examples: ['cancel deploy-42'],
  run: async ({ client, scope: { host } }, [id]) =>
    outcome(await client.call('chat.cancel', { id, host }), { text: receiptLine }),
};
