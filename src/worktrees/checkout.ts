// Making a worktree for a branch.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SignalboxError, systemCode } from '../protocol/errors.js';
import type { Git } from './git.js';

/** Leaves room in a name of 255 bytes for any script, and a number. */
const NAME_CHARACTERS = 60;

export async function requireBranchName(git: Git, branch: string): Promise<void> {
  // These are names of refs, but git would read them as an option or as the current commit.
  if (!/^(-|(HEAD|@)$)/.test(branch) && (await git.ask('/', 'check-ref-format', `refs/heads/${branch}`)) !== undefined) return;
  const hint = 'Give a name such as fix/login: no spaces, none of ~ ^ : ? * [ \\ .. @{, and no - at its start.';
  throw new SignalboxError('invalid-params', `Git takes no branch named "${branch}".`, hint);
}

/** One harmless part of a path, whatever the text. */
export const folderName = (text: string) =>
  [...text.replace(/[^\p{L}\p{M}\p{N}_.]+/gu, '-').replace(/^[-.]+/, '')].slice(0, NAME_CHARACTERS).join('') || 'worktree';

/** Makes an empty folder that nobody else has. */
export function claimFolder(parent: string, name: string, reserved: string[]): string {
  mkdirSync(parent, { recursive: true });
  for (let n = 1; ; n++) {
    const path = join(parent, n > 1 ? `${name}-${n}` : name);
    if (reserved.includes(path)) continue;
    try {
      mkdirSync(path);
      return path;
    } catch (error) {
      if (systemCode(error) !== 'EEXIST') throw error;
    }
  }
}

/** Every checkout of a repository, and the branch that it is on. */
export async function checkoutsOf(git: Git, dir: string): Promise<{ path: string; branch: string | undefined }[]> {
  const entries = (await git.run(dir, 'worktree', 'list', '--porcelain')).split('\n\n');
  return entries.map((entry) => ({
    path: /^worktree (.*)/.exec(entry)?.[1] ?? '',
    branch: /^branch refs\/heads\/(.*)/m.exec(entry)?.[1],
  }));
}

/** The arguments that check out the branch if it is there, else the one remote's that has it, else a new one at `commit`. */
export async function addArguments(git: Git, dir: string, branch: string, path: string, commit: string): Promise<string[]> {
  const add = ['worktree', 'add', '--quiet'];
  if (await git.commitOf(dir, `refs/heads/${branch}`)) return [...add, '--', path, branch];
  const [remote, another] = (await git.run(dir, 'for-each-ref', '--format=%(refname)', `refs/remotes/*/${branch}`)).split('\n');
  if (another) {
    const message = `More than one remote has a branch ${branch}.`;
    throw new SignalboxError('git-failed', message, 'Make the local branch first, with `git branch`.');
  }
  return [...add, '-b', branch, '--', path, remote || commit];
}
