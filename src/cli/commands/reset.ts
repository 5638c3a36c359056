import type { Command } from '../command.js';
import { launchOutcome } from '../views.js';

export const reset: Command<[string]> = {
  usage: 'reset <key>',
  summary: 'Relaunch the tool into a new conversation, and clear the queue',
  examples: ['reset fix'],
  async run({ client, target, terminal }, [key]) {
    terminal.progress('restarting…');
    return launchOutcome(await client.call('sessions.reset', target(key)), true);
  },
};
