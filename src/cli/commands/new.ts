import type { Command } from '../command.js';
import { LAUNCH, type LaunchOptions, launchFlags } from '../options.js';
import { launchOutcome } from '../views.js';

export const create: Command<[string], LaunchOptions> = {
  usage: 'new <key>',
  summary: 'Start a session, or join the one with this key',
  options: LAUNCH,
  examples: ['new fix --cwd ~/src/app --trust', 'new agent:reviewer:pr-7', 'new build --tool shell'],
  async run({ client, target, terminal }, [key], options) {
    terminal.progress('starting…');
    return launchOutcome(await client.call('sessions.create', { ...target(key), ...launchFlags(options) }));
  },
};
