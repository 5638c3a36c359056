import { type Command, outcome } from '../command.js';
import { sessionLine } from '../views.js';

export const interrupt: Command<[string], { keepQueue?: boolean }> = {
  usage: 'interrupt <key>',
  summary: 'End the running turn, and clear the queue',
  options: [['--keep-queue', 'let the queued sends go on']],
  examples: ['interrupt fix', 'interrupt fix --keep-queue'],
  run: async ({ client, target }, [key], { keepQueue }) =>
    outcome(await client.call('chat.interrupt', { ...target(key), keepQueue }), { text: sessionLine }),
};
