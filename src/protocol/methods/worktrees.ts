// Git worktrees, and a session's changes.
import * as z from 'zod';
import { keyed, method, oneOf, placed, word } from '../schema.js';

export const worktreeOfSession = z.object({
  id: z.string(),
  path: z.string(),
  /** While its HEAD is detached, as in a rebase, the branch that it was last on. */
  branch: z.string(),
  /** The branch that the repository was on when the worktree was first used; null if it was on none. */
  base: z.string().nullable(),
  state: oneOf<'ok' | 'detached' | 'missing'>(),
});

const worktree = z
  .object({
    ...worktreeOfSession.shape,
    host: placed.host,
    repository: z.string(),
    /** Whether Signalbox made it. It removes no other. */
    created: z.boolean(),
    sessions: z.array(placed.address),
  })
  .describe('Worktree');
export type Worktree = z.infer<typeof worktree>;

const changedFile = z.object({
  /** From the top of the checkout. */
  path: z.string(),
  oldPath: z.string().nullable(),
  /** An untracked file is `added`. */
  status: oneOf<'added' | 'modified' | 'deleted' | 'renamed'>(),
  /** Lines. Both are null for a file that is binary or too large to compare. */
  additions: z.number().nullable(),
  deletions: z.number().nullable(),
  /** In git's format, from its `diff --git` line. */
  patch: z.string(),
  /** Why the patch is not all of the change. One that is `truncated` ends at a line's end, and may be empty. */
  omitted: oneOf<'binary' | 'too-large' | 'truncated'>().nullable(),
});
export type ChangedFile = z.infer<typeof changedFile>;

const diff = z
  .object({
    address: placed.address,
    /** The top of the checkout. */
    path: z.string(),
    branch: z.string().nullable(),
    /** What it is compared with: where it left its base or, outside a worktree, HEAD. `commit` is null before the first. */
    base: z.object({ branch: z.string().nullable(), commit: z.string().nullable() }),
    /** They count every file, also those beyond the limit of `files`. */
    totals: z.object({ files: z.number(), additions: z.number(), deletions: z.number() }),
    files: z.array(changedFile),
  })
  .describe('Diff');
export type Diff = z.infer<typeof diff>;

export const worktreeMethods = {
  'worktrees.diff': method(
    "A session's work against its base, untracked files included. `paths` narrows it to some files or folders",
    { ...keyed, paths: z.array(word).max(1000).optional() },
    diff,
    { repeatable: true },
  ),
  'worktrees.list': method("One host's worktrees", {}, z.array(worktree), { repeatable: true }),
  'worktrees.remove': method(
    'Remove a worktree, named by branch, path or id, and keep its branch. `force` gives up uncommitted and unmerged work',
    { worktree: word, force: z.boolean().optional() },
    worktree,
  ),
};
