// The git worktrees that sessions work in: one for each branch of a repository, followed through moves and renames.
import { randomUUID } from 'node:crypto';
import { existsSync, type FSWatcher, realpathSync, rmdirSync, watch, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import { shellWord } from '../protocol/text.js';
import type { Store } from '../store/store.js';
import { addArguments, checkoutsOf, claimFolder, folderName, requireBranchName } from './checkout.js';
import { Git } from './git.js';
import { commonDirOf, gitDirAt, locate, markedId, markerOf, repositoryOf, type WorktreeRecord } from './records.js';
import { missingError, requireNoneInside, requireNoWork } from './removal.js';

export interface WorktreesContext {
  /** Holds the worktrees that we make. */
  dir: string;
  store: Store;
  env: Environment;
  onChange(id: string): void;
  onError(error: unknown): void;
}

export class Worktrees {
  readonly git: Git;
  private readonly records = new Map<string, WorktreeRecord>();
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly queues = new Map<string, Promise<unknown>>();
  private closed = false;

  constructor(private readonly context: WorktreesContext) {
    this.git = new Git(context.env);
    for (const row of context.store.all<{ id: string; record: string }>('SELECT * FROM worktrees ORDER BY rowid'))
      this.keep(JSON.parse(row.record));
  }

  close(): void {
    this.closed = true;
    for (const watcher of this.watchers.values()) watcher.close();
  }

  all(): WorktreeRecord[] {
    return [...this.records.values()];
  }

  withId(id: string | undefined): WorktreeRecord | undefined {
    return id === undefined ? undefined : this.records.get(id);
  }

  /** The innermost worktree that holds a folder, and the folder's path in it. */
  placeOf(folder: string): { id: string; folder: string } | undefined {
    const real = realpathSync(folder);
    const [found] = this.all()
      .filter(({ path }) => `${real}/`.startsWith(`${path}/`))
      .sort((a, b) => b.path.length - a.path.length);
    return found && { id: found.id, folder: relative(found.path, real) };
  }

  /** Git rewrites `gitdir` for a move and `HEAD` for a rename. The watch only brings the news sooner: each use looks afresh. */
  private keep(record: WorktreeRecord): void {
    const { id, gitDir } = record;
    const changed = () => this.refresh(id).catch(this.context.onError);
    const before = this.records.get(id);
    this.records.set(id, record);
    if (before?.gitDir === gitDir && this.watchers.has(id)) return;
    this.watchers.get(id)?.close();
    try {
      const watcher = watch(gitDir, (_event, name) => (name === 'HEAD' || name === 'gitdir') && changed());
      this.watchers.set(id, watcher.on('error', changed));
    } catch (error) {
      if (existsSync(gitDir)) this.context.onError(error);
    }
  }

  private save(record: WorktreeRecord): WorktreeRecord {
    const [text, { store, onChange }] = [JSON.stringify(record), this.context];
    if (this.closed || text === JSON.stringify(this.records.get(record.id))) return record;
    store.run('INSERT INTO worktrees VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record', record.id, text);
    this.keep(record);
    onChange(record.id);
    return record;
  }

  private forget(id: string): undefined {
    if (this.closed) return;
    this.context.store.run('DELETE FROM worktrees WHERE id = ?', id);
    this.watchers.get(id)?.close();
    for (const map of [this.records, this.watchers]) map.delete(id);
    this.context.onChange(id);
  }

  /** One piece of work at a time under each name. */
  private inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.queues.get(name) ?? Promise.resolve()).then(work, work);
    this.queues.set(name, turn);
    return turn.finally(() => this.queues.get(name) === turn && this.queues.delete(name));
  }

  /** A worktree as git has it now; undefined if it has been removed. */
  refresh(id: string): Promise<WorktreeRecord | undefined> {
    return this.inTurn(id, async () => {
      const record = this.records.get(id);
      if (!record) return undefined;
      const found = locate(record);
      if (found === 'removed') return this.forget(id);
      const branch = found === 'missing' ? undefined : await this.git.branchOf(found.path).catch(() => undefined);
      if (found === 'missing' || branch === undefined) return this.save({ ...record, state: 'missing' });
      return this.save({ ...record, ...found, branch: branch ?? record.branch, state: branch ? 'ok' : 'detached' });
    });
  }

  async refreshAll(): Promise<WorktreeRecord[]> {
    for (const { id } of this.all()) await this.refresh(id);
    return this.all();
  }

  /** The same folder in the worktree of a branch of its repository, or that worktree's top. It is made if there is none. */
  async enter(folder: string, branch: string): Promise<string> {
    await requireBranchName(this.git, branch);
    const { top, commonDir } = await this.git.checkoutOf(folder);
    const { path } = await this.inTurn(commonDir, async () => {
      const known = (await this.refreshAll()).filter((one) => commonDirOf(one) === commonDir && one.branch === branch);
      const found = known.find(({ state }) => state === 'ok') ?? known[0];
      if (found?.state === 'missing') throw missingError(found);
      return found ?? this.add(top, commonDir, branch);
    });
    const inside = join(path, relative(top, realpathSync(folder)));
    return existsSync(inside) ? inside : path;
  }

  private async add(top: string, commonDir: string, branch: string): Promise<WorktreeRecord> {
    const { git } = this;
    const [baseCommit, from, existing] = await Promise.all([
      git.commitOf(top, 'HEAD'),
      git.branchOf(top),
      checkoutsOf(git, top).then((checkouts) => checkouts.find((one) => one.branch === branch)?.path),
    ]);
    if (!baseCommit) throw new SignalboxError('git-failed', `${top} has no commit to branch from.`, 'Commit something first.');
    // From inside the worktree itself, the base is that of the main checkout.
    const base = from === branch ? await git.branchOf(commonDir) : from;
    const recordAt = (path: string, id: string, created: boolean) =>
      this.save({ id, gitDir: gitDirAt(path), path, branch, base, baseCommit, created, state: 'ok' });

    if (existing) {
      if (!existsSync(join(gitDirAt(existing), 'gitdir'))) throw taken(branch, existing);
      const ours = markedId(gitDirAt(existing));
      return recordAt(existing, ours || randomUUID(), Boolean(ours));
    }
    const parent = join(this.context.dir, folderName(basename(repositoryOf(commonDir))));
    const path = realpathSync(
      claimFolder(
        parent,
        folderName(branch),
        this.all().map((other) => other.path),
      ),
    );
    const isThere = () => existsSync(join(path, '.git'));
    const failure = await addArguments(git, top, branch, path, baseCommit)
      .then((args) => git.run(top, ...args))
      .then(
        () => undefined,
        (error: unknown) => error,
      );
    if (!isThere()) {
      if (existsSync(path)) rmdirSync(path);
      throw failure;
    }
    const id = randomUUID();
    writeFileSync(markerOf(gitDirAt(path)), `${id}\n`);
    const record = recordAt(path, id, true);
    // After a hook that fails, git leaves the worktree in place.
    if (failure) throw failure;
    return record;
  }

  /** The one worktree with this id, path or branch. */
  async named(name: string): Promise<WorktreeRecord> {
    const folder = name.startsWith('/') && existsSync(name) ? realpathSync(name) : name;
    const matches = (await this.refreshAll()).filter(({ id, path, branch }) => [id, path, branch].includes(folder));
    if (matches[0] && matches.length === 1) return matches[0];
    const hint = matches[0]
      ? `Name one by its path: ${matches.map(({ path }) => path).join(', ')}.`
      : 'List them with `signalbox worktree ls`.';
    throw new SignalboxError('worktree-not-found', `${matches[0] ? 'More than one' : 'No'} worktree is ${name}.`, hint);
  }

  /** Its branch stays. `requireUnused` throws if something runs in it. */
  remove(record: WorktreeRecord, force: boolean, requireUnused: () => void): Promise<void> {
    const { git } = this;
    return this.inTurn(commonDirOf(record), async () => {
      const now = await this.refresh(record.id);
      if (!now) return;
      if (!now.created && now.state !== 'missing') {
        const hint = `Remove it yourself, with \`git worktree remove ${shellWord(now.path)}\`.`;
        throw new SignalboxError('forbidden', `Signalbox did not create ${now.path}.`, hint);
      }
      requireUnused();
      if (now.state !== 'missing') await requireNoneInside(git, now);
      if (!force) await requireNoWork(git, now);
      requireUnused();
      // Whatever stands where a missing one was is not known to be ours.
      if (now.state !== 'missing' || (now.created && existsSync(now.gitDir) && !existsSync(now.path)))
        await git.run(commonDirOf(now), 'worktree', 'remove', ...(force ? ['--force'] : []), '--', now.path);
      await this.inTurn(now.id, async () => this.forget(now.id));
    });
  }
}

function taken(branch: string, folder: string): SignalboxError {
  const hint = existsSync(folder)
    ? 'Name another branch, or work in that folder with --cwd alone.'
    : 'That folder is missing. Run `git worktree repair` where it is now, or `git worktree prune`.';
  return new SignalboxError(
    'git-failed',
    `${branch} is checked out in ${folder}, so it cannot have a worktree of its own.`,
    hint,
  );
}
