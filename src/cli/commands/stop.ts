import { type Command, outcome } from '../command.js';
import { sessionLine } from '../views.js';

export const stop: Command<[string]> = {
  usage: 'stop <key>',
  summary: 'End the tool; the session and its conversation stay',
  examples: ['stop fix'],
  run: async ({ client, target }, [key]) => outcome(await client.call('sessions.stop', target(key)), { text: sessionLine }),
};
