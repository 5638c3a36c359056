// What is stored of a worktree, and finding it again after a move.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export const WORKTREES_SCHEMA = 'CREATE TABLE worktrees (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;';

export interface WorktreeRecord {
  id: string;
  /** Git's own folder for it, `REPOSITORY/.git/worktrees/NAME`, which stays when it is moved or its branch renamed. */
  gitDir: string;
  path: string;
  branch: string;
  base: string | null;
  /** Where the base stood then, for when that branch has gone. */
  baseCommit: string;
  created: boolean;
  state: 'ok' | 'detached' | 'missing';
}

/** Holds the id of a worktree that we made. Git gives a removed worktree's folder name to the next, so a name proves nothing. */
export const markerOf = (gitDir: string) => join(gitDir, 'signalbox');

export const commonDirOf = ({ gitDir }: WorktreeRecord) => dirname(dirname(gitDir));

export const repositoryOf = (commonDir: string) => (basename(commonDir) === '.git' ? dirname(commonDir) : commonDir);

function lineOf(path: string): string {
  try {
    return readFileSync(path, 'utf8').trimEnd();
  } catch {
    return '';
  }
}

/** A worktree and its git folder each name the other. */
export const gitDirAt = (path: string) => resolve(path, lineOf(join(path, '.git')).replace(/^gitdir: /, ''));
const pathFrom = (gitDir: string) => dirname(resolve(gitDir, lineOf(join(gitDir, 'gitdir')) || '.git'));

export const markedId = (gitDir: string) => lineOf(markerOf(gitDir));

/**
 * Where a worktree is now, whether it or its repository was moved. It is `missing` while git or the disk may yet bring it back,
 * and `removed` once its repository has let go of it.
 */
export function locate(record: WorktreeRecord): Pick<WorktreeRecord, 'gitDir' | 'path'> | 'missing' | 'removed' {
  const isIt = (gitDir: string) => existsSync(join(gitDir, 'gitdir')) && markedId(gitDir) === (record.created ? record.id : '');
  const gitDir = [record.gitDir, gitDirAt(record.path)].find(isIt);
  if (!gitDir) return existsSync(commonDirOf(record)) ? 'removed' : 'missing';
  const path = pathFrom(gitDir);
  return path !== gitDir && gitDirAt(path) === gitDir ? { gitDir, path } : 'missing';
}
