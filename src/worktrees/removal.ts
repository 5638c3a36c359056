// What would be lost with a worktree.
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import { shellWord } from '../protocol/text.js';
import { checkoutsOf } from './checkout.js';
import type { Git } from './git.js';
import { commonDirOf, type WorktreeRecord } from './records.js';

const counted = (count: number, what: string) => `${count} ${what}${count === 1 ? '' : 's'}`;

export function missingError({ path }: WorktreeRecord): SignalboxError {
  const hint = `If it or its repository was moved, run \`git worktree repair\` there. If it was deleted, \`signalbox worktree rm --force ${shellWord(path)}\`.`;
  return new SignalboxError('folder-not-found', `Git no longer finds the worktree at ${path}.`, hint);
}

/** The fewest commits that one of its bases lacks. A commit that was rebased onto a base is in it. */
async function unmerged(git: Git, record: WorktreeRecord): Promise<number> {
  const { path, base, baseCommit } = record;
  const tips = await Promise.all([base && git.commitOf(path, `refs/heads/${base}`), git.commitOf(commonDirOf(record), 'HEAD')]);
  const lacking = (tip: string) => git.run(path, 'rev-list', '--count', '--right-only', '--cherry-pick', `${tip}...HEAD`, '--');
  return Math.min(...(await Promise.all([tips[0] || baseCommit, tips[1] || baseCommit].map(lacking))).map(Number));
}

/** Tools make worktrees of their own, in a folder that is ignored. Git would delete one with the rest. */
export async function requireNoneInside(git: Git, { path }: WorktreeRecord): Promise<void> {
  const inner = (await checkoutsOf(git, path)).find((other) => other.path.startsWith(`${path}/`) && existsSync(other.path));
  if (!inner) return;
  const hint = `Move it, or remove it with \`git worktree remove ${shellWord(inner.path)}\`.`;
  throw new SignalboxError('forbidden', `${path} holds another worktree, ${inner.path}.`, hint);
}

/** How many files have changed that git is told not to look at, by assume-unchanged or skip-worktree. */
async function hiddenChanges(git: Git, top: string): Promise<number> {
  const files = (await git.run(top, 'ls-files', '-v', '--stage', '-z')).split('\0').flatMap((entry) => {
    const [, hash, name] = /^[a-zS] \d+ (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return name && lstatSync(join(top, name), { throwIfNoEntry: false })?.isFile() ? { hash, name } : [];
  });
  const hashes = (await git.run(top, 'hash-object', '--', ...files.map(({ name }) => name))).split('\n');
  return files.filter(({ hash }, n) => hash !== hashes[n]).length;
}

export async function requireNoWork(git: Git, record: WorktreeRecord): Promise<void> {
  const { path, branch, base, state } = record;
  if (state === 'missing') throw missingError(record);
  // The flags overrule settings that would hide some.
  const status = await git.run(path, 'status', '--porcelain', '--untracked-files=all', '--ignore-submodules=none');
  const files = (status ? status.split('\n').length : 0) + (await hiddenChanges(git, path));
  const commits = await unmerged(git, record);
  const work = [
    files && counted(files, 'uncommitted file'),
    commits && `${counted(commits, 'commit')} not merged into ${base ?? 'its base'}`,
  ].filter(Boolean);
  if (!work.length) return;
  const hint = 'Commit and merge it first. --force gives up what is not committed on the branch, and keeps the branch.';
  throw new SignalboxError('worktree-has-work', `The worktree of ${branch} has ${work.join(' and ')}.`, hint);
}
