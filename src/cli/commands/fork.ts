import type { Command } from '../command.js';
import { launchOutcome } from '../views.js';

export const fork: Command<[string, string?], { model?: string; worktree?: string }> = {
  usage: 'fork <key> [new]',
  summary: "Start a session that has this one's past, under the same agent",
  options: [
    ['--model <name>', 'give the fork another model'],
    ['--worktree <branch>', "give it a git worktree, branched from the parent's commit"],
  ],
  examples: ['fork fix', 'fork agent:reviewer:global second-opinion'],
  async run({ client, target, terminal }, [parent, key], { model, worktree }) {
    const { key: parentKey, ...scope } = target(parent);
    terminal.progress('starting…');
    return launchOutcome(await client.call('sessions.create', { ...scope, parentKey, key, model, worktree }));
  },
};
