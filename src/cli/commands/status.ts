import { type Command, outcome } from '../command.js';
import { sessionDetails } from '../views.js';

export const status: Command<[string]> = {
  usage: 'status <key>',
  summary: 'Show one session',
  examples: ['status fix', 'status agent:ops:global --json'],
  run: async ({ client, target }, [key]) => outcome(await client.call('sessions.get', target(key)), { text: sessionDetails }),
};
