import type { Command } from '../../command.js';
import { LAUNCH, type LaunchOptions, launchFlags } from '../../options.js';
import { launchOutcome } from '../../views.js';

export const historyResume: Command<[string, string], LaunchOptions> = {
  usage: 'history resume <ref> <key>',
  summary: 'Open a stored conversation as a new session, in its own folder',
  options: LAUNCH.filter(([flags]) => !flags.startsWith('--tool')).map((option) =>
    option[0].startsWith('--cwd') ? [option[0], "the folder (default: the conversation's own)"] : option,
  ),
  examples: ['history resume REF login'],
  async run({ client, target, terminal }, [ref, key], options) {
    terminal.progress('starting…');
    return launchOutcome(await client.call('sessions.create', { ...target(key), ref, ...launchFlags(options) }));
  },
};
