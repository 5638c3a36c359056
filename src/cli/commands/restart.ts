import type { Command } from '../command.js';
import { launchOutcome } from '../views.js';

export const restart: Command<[string], { model?: string }> = {
  usage: 'restart <key>',
  summary: 'Relaunch the tool into the same conversation',
  options: [['--model <name>', 'go on with another model']],
  examples: ['restart fix', 'restart fix --model opus'],
  async run({ client, target, terminal }, [key], { model }) {
    terminal.progress('restarting…');
    return launchOutcome(await client.call('sessions.restart', { ...target(key), model }), true);
  },
};
