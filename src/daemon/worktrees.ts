// What the worktree methods do.
import type { HandlersOf } from '../gateway/calls.js';
import { SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import type { Worktree, worktreeMethods } from '../protocol/methods/worktrees.js';
import type { Sessions } from '../sessions/sessions.js';
import { requireFolder } from '../sessions/settings.js';
import { diffOf } from '../worktrees/diff.js';
import { commonDirOf, repositoryOf, type WorktreeRecord } from '../worktrees/records.js';

export function worktreeHandlers(sessions: Sessions): HandlersOf<typeof worktreeMethods> {
  const { worktrees } = sessions;
  const inside = ({ id }: WorktreeRecord) => sessions.all().filter(({ record }) => record.worktree?.id === id);

  function describe(record: WorktreeRecord): Worktree {
    const { id, path, branch, base, state, created } = record;
    const repository = repositoryOf(commonDirOf(record));
    return {
      id,
      path,
      branch,
      base,
      state,
      host: LOCAL_HOST,
      repository,
      created,
      sessions: inside(record).map(({ address }) => address),
    };
  }

  return {
    'worktrees.diff': async ({ key, paths }, { connection: { signal } }) => {
      const session = sessions.find(key);
      const worktree = session.worktree && (await worktrees.refresh(session.worktree.id));
      const folder = worktree?.path ?? requireFolder(session.record.cwd);
      return { address: session.address, ...(await diffOf(worktrees.git, folder, worktree, { paths, signal })) };
    },
    'worktrees.list': async () => (await worktrees.refreshAll()).map(describe),
    'worktrees.remove': async ({ worktree: name, force = false }) => {
      const record = await worktrees.named(name);
      await worktrees.remove(record, force, () => {
        const running = inside(record).flatMap((session) => (session.isLive() || session.intent ? session.address : []));
        if (!running.length) return;
        const message = `The worktree of ${record.branch} is in use by ${running.join(', ')}.`;
        throw new SignalboxError('worktree-in-use', message, 'Stop or delete each session first.');
      });
      return describe(record);
    },
  };
}
