import { resolve } from 'node:path';
import { gather } from '../automation.js';
import { type Command, outcome } from '../command.js';
import { table } from '../style.js';

export const worktreeLs: Command = {
  usage: 'worktree ls',
  summary: 'List the worktrees, and the sessions in each',
  examples: ['worktree ls', 'worktree ls --host build --json'],
  async run(context) {
    const all = await gather(
      context,
      undefined,
      ({ host }) => context.client.call('worktrees.list', { host }),
      ({ host }) => host,
    );
    return outcome(all, {
      note: (worktrees) => (worktrees.length ? '' : 'No worktrees. Make one with: signalbox new KEY --worktree BRANCH'),
      text(worktrees, style) {
        const rows = worktrees.map(({ branch, state, base, host, path, created, sessions }) => [
          state === 'ok' ? branch : `${branch} ${style.yellow(`(${state})`)}`,
          base ?? '',
          host,
          created ? path : `${path} ${style.dim('(yours)')}`,
          sessions.join(' '),
        ]);
        return rows.length ? table([['BRANCH', 'BASE', 'HOST', 'FOLDER', 'SESSIONS'].map(style.dim), ...rows]) : '';
      },
    });
  },
};

export const worktreeRm: Command<[string], { force?: boolean }> = {
  usage: 'worktree rm <worktree>',
  summary: 'Remove a worktree that Signalbox made, named by its branch or path; the branch stays',
  options: [['--force', 'even with unmerged commits, or uncommitted files, which are lost']],
  examples: ['worktree rm fix/login', 'worktree rm attempt-2 --force'],
  async run({ client, scope: { host } }, [name], { force }) {
    // No branch's name starts with a dot or a slash.
    const worktree = /^[./]/.test(name) ? resolve(name) : name;
    return outcome(await client.call('worktrees.remove', { worktree, force, host }), {
      text: ({ path, branch, state }) => `${state === 'missing' ? 'Forgot' : 'Removed'} ${path}. The branch ${branch} stays.`,
    });
  },
};
