// A checkout's work against its base. Git compares only what its index lists, so it gets a copy of the index to add to.
import { cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ChangedFile, Diff } from '../protocol/methods/worktrees.js';
import type { Git } from './git.js';
import { parseDiff } from './patches.js';
import type { WorktreeRecord } from './records.js';
import { missingError } from './removal.js';

/** A larger file is listed and not compared. */
const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** These and the flags overrule the user's settings that would write to the repository, or change the output. */
const SETTINGS = [
  ...['core.splitIndex=false', 'core.fsmonitor=false', 'core.hooksPath=/dev/null', 'core.safecrlf=false', 'core.quotePath=false'],
  ...['diff.autoRefreshIndex=true', 'diff.suppressBlankEmpty=false', `core.bigFileThreshold=${MAX_FILE_BYTES}`],
].flatMap((setting) => ['-c', setting]);
const FLAGS = [
  ...['--raw', '--numstat', '--patch', '--unified=3', '--find-renames', '--submodule=short'],
  ...['--no-ext-diff', '--no-textconv', '--no-color', '--src-prefix=a/', '--dst-prefix=b/'],
];

/** Where the checkout left its base, so that what the base has gained since does not show as undone. */
async function baseOf(git: Git, top: string, worktree: WorktreeRecord | undefined): Promise<Diff['base']> {
  if (!worktree) return { branch: await git.branchOf(top), commit: (await git.commitOf(top, 'HEAD')) ?? null };
  const tip = worktree.base && (await git.commitOf(top, `refs/heads/${worktree.base}`));
  const commit = (await git.ask(top, 'merge-base', tip || worktree.baseCommit, 'HEAD')) ?? worktree.baseCommit;
  return { branch: tip ? worktree.base : null, commit };
}

/** The variables under which git writes its index and objects into `scratch`, and still reads the repository's. */
function divert(scratch: string, { gitDir, commonDir }: { gitDir: string; commonDir: string }) {
  const [index, objects] = [join(scratch, 'index'), join(scratch, 'objects')];
  // By the index's time, git knows which files may have changed within the same tick of the clock.
  if (existsSync(join(gitDir, 'index'))) cpSync(join(gitDir, 'index'), index, { preserveTimestamps: true });
  mkdirSync(join(objects, 'info'), { recursive: true });
  writeFileSync(join(objects, 'info', 'alternates'), `${join(commonDir, 'objects')}\n`);
  return { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: objects };
}

/** They are found first and left out, since the search for renames would read them whole. */
function largeFiles(top: string, namesAndStatuses: string): ChangedFile[] {
  return [...namesAndStatuses.matchAll(/(\w)\0([^\0]+)\0/g)]
    .filter(
      ([, sign, path = '']) =>
        sign !== 'D' && (lstatSync(join(top, path), { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES,
    )
    .map(([, sign, path = '']) => ({
      ...{ path, oldPath: null, status: sign === 'A' ? 'added' : 'modified' },
      ...{ additions: null, deletions: null, patch: '', omitted: 'too-large' },
    }));
}

export async function diffOf(
  git: Git,
  folder: string,
  worktree: WorktreeRecord | undefined,
  { paths = [], signal }: { paths?: string[] | undefined; signal?: AbortSignal },
): Promise<Omit<Diff, 'address'>> {
  if (worktree?.state === 'missing') throw missingError(worktree);
  const checkout = await git.checkoutOf(worktree?.path ?? folder);
  const { top } = checkout;
  const [base, branch] = await Promise.all([baseOf(git, top, worktree), git.branchOf(top)]);
  const from = base.commit ?? (await git.run(top, 'hash-object', '-t', 'tree', '/dev/null'));
  const scratch = mkdtempSync(join(tmpdir(), 'signalbox-diff-'));
  try {
    const options = { env: divert(scratch, checkout), signal };
    const added = await git.attempt(top, [...SETTINGS, 'add', '--intent-to-add', '--ignore-errors', '--all'], options);
    // It exits with 1 when it has passed over something, such as a nested repository with no commit.
    if (added.failure && added.code !== 1) throw added.failure;
    const diff = async (flags: string[], pathspecs: string[]) => {
      const result = await git.attempt(top, [...SETTINGS, 'diff', '-z', ...flags, from, '--', ...pathspecs], options);
      if (result.failure) throw result.failure;
      return result;
    };
    const wanted = paths.map((path) => `:(literal)${path}`);
    const large = largeFiles(top, (await diff(['--name-status', '--no-renames'], wanted)).output);
    const { output, cut } = await diff(FLAGS, [...wanted, ...large.map(({ path }) => `:(exclude,literal)${path}`)]);
    const { files, totals } = parseDiff(output, cut);
    return { path: top, branch, base, totals: { ...totals, files: totals.files + large.length }, files: [...files, ...large] };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
