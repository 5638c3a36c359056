// Keeps the catalog up with the tools' stores, in short steps and batches, so that it can be killed at any moment.
import { hash } from 'node:crypto';
import { closeSync, type FSWatcher, openSync, readSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { systemCode } from '../protocol/errors.js';
import type { IndexStatus } from '../protocol/types.js';
import type { Source } from '../tools/archive.js';
import { archiveOf } from '../tools/index.js';
import { CHUNK_BYTES } from '../tools/jsonl.js';
import { createWalk } from '../tools/walk.js';
import { type Catalog, type Indexed, textOrNull } from './catalog.js';

export interface Root {
  tool: string;
  /** A config folder of that tool. */
  dir: string;
}

/** A query waits for one step at most. */
const STEP_MS = 50;
/** The most work that a kill can lose. Each commit makes a segment of the word index, and every search reads them all. */
const BATCH_MS = 2500;
/** While files keep changing, they are listed no more often than this. */
const SCAN_EVERY_MS = 1000;
const WITNESS_BYTES = 256;
const MAX_REPORTED_PATHS = 100;

/** A digest of a file's start, and of the bytes just before a position. */
function witnessOf(path: string, position: number): string {
  const file = openSync(path, 'r');
  try {
    const length = Math.min(WITNESS_BYTES, position);
    const bytes = Buffer.allocUnsafe(2 * length).fill(0);
    readSync(file, bytes, 0, length, 0);
    readSync(file, bytes, length, length, position - length);
    return hash('sha1', bytes, 'base64').slice(0, 12);
  } finally {
    closeSync(file);
  }
}

const isSameFile = (known: Pick<Indexed, 'size' | 'modifiedAt'>, source: Source) =>
  known.size === source.size && known.modifiedAt === source.modifiedAt;

type Job = { root: Root; source: Source; indexed?: Indexed; unread: number };

export class Indexer {
  private readonly buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  private roots = '';
  private scannedAt = 0;
  private changed = true;
  private readonly watchers = new Map<string, FSWatcher>();
  /** The last is next. */
  private jobs: Job[] = [];
  private bytes = { total: 0, unread: 0 };
  private problems = new Map<string, string>();
  private counts: { conversations: number; lines: number } | undefined;

  constructor(private readonly catalog: Catalog) {}

  get busy(): boolean {
    return this.jobs.length > 0;
  }

  get status(): IndexStatus {
    this.counts ??= this.catalog.store.get(
      'SELECT total(opening IS NOT NULL AND NOT aside) AS conversations, total(skipped) AS lines FROM sources',
    );
    const { conversations = 0, lines = 0 } = this.counts ?? {};
    const paths = [...this.problems].slice(0, MAX_REPORTED_PATHS).map(([path, why]) => ({ path, why }));
    const { total, unread } = this.bytes;
    return {
      complete: !this.busy,
      bytesRead: this.busy ? total - unread : total,
      bytesTotal: total,
      conversations,
      skipped: { lines, paths },
    };
  }

  /** Lists the stores again if they may have changed. */
  refresh(roots: Root[], force = false): void {
    const due = this.changed && !this.busy && Date.now() - this.scannedAt >= SCAN_EVERY_MS;
    if (force || due || this.roots !== JSON.stringify(roots)) this.scan(roots);
  }

  private watch(dir: string): void {
    if (this.watchers.has(dir)) return;
    const note = () => {
      this.changed = true;
      // One notice is enough until the next scan, which watches the folder afresh.
      this.watchers.get(dir)?.close();
      this.watchers.delete(dir);
    };
    try {
      this.watchers.set(dir, watch(dir, { persistent: false }, note).on('error', note));
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '')) this.watch(dirname(dir));
      else this.changed = true;
    }
  }

  private scan(roots: Root[]): void {
    const { store } = this.catalog;
    this.catalog.commit();
    [this.roots, this.changed, this.problems, this.counts] = [JSON.stringify(roots), false, new Map(), undefined];
    const walk = createWalk({ folder: (dir) => this.watch(dir), problem: (path, error) => this.note(path, error) });
    type Known = Pick<Indexed, 'id' | 'path' | 'conversationId' | 'size' | 'modifiedAt' | 'title'>;
    const keyOf = ({ path, conversationId }: Known | Source) => `${path}\0${conversationId}`;
    const unseen = new Map(
      store.all<Known>('SELECT id, path, conversationId, size, modifiedAt, title FROM sources').map((row) => [keyOf(row), row]),
    );
    [this.jobs, this.bytes] = [[], { total: 0, unread: 0 }];
    const seen = new Set<string>();
    for (const root of roots) {
      for (const source of walk.attempt(root.dir, () => archiveOf(root.tool).list(root.dir, walk)) ?? []) {
        // A file can be a root, and also lie in one.
        if (seen.has(keyOf(source))) continue;
        seen.add(keyOf(source));
        const known = unseen.get(keyOf(source));
        unseen.delete(keyOf(source));
        this.bytes.total += source.size;
        if (known && isSameFile(known, source) && (textOrNull(source.title) ?? known.title) === known.title) continue;
        this.jobs.push({ root, source, unread: source.size });
        this.bytes.unread += source.size;
      }
    }
    // Oldest first, so that a call belongs to the parent and not to its fork.
    this.jobs.sort((a, b) => b.source.bornAt - a.source.bornAt);
    this.scannedAt = Date.now();

    // What is only out of reach keeps its rows.
    const hidden = (path: string) => [...this.problems.keys()].some((bad) => path === bad || path.startsWith(`${bad}/`));
    const vanished = [...unseen.values()].filter(({ path }) => !hidden(path)).map(({ id }) => id);
    if (!vanished.length) return;
    this.catalog.begin();
    const orphaned = this.catalog.remove(vanished);
    this.catalog.commit();
    if (orphaned) this.scan(roots);
  }

  private note(path: string, error: unknown): void {
    this.problems.set(path, systemCode(error) ?? (error as Error).name);
  }

  /** Reads for a moment. */
  step(): void {
    const { catalog } = this;
    const until = Date.now() + STEP_MS;
    this.counts = undefined;
    const batchMs = catalog.begin();
    for (let job = this.jobs.at(-1); job && Date.now() < until; job = this.jobs.at(-1)) {
      if (!job.indexed && this.begin(job)) return this.scan(JSON.parse(this.roots));
      const left = this.readPage(job);
      this.bytes.unread -= job.unread - (left ?? 0);
      if (left === undefined) this.jobs.pop();
      else job.unread = left;
    }
    if (!this.busy || batchMs > BATCH_MS) catalog.commit();
  }

  /** Finds the source's row, and starts it afresh unless the source has only grown. Returns whether others are now stale. */
  private begin(job: Job): boolean {
    const { root, source } = job;
    const entry = () => this.catalog.entryFor(root.tool, root.dir, source);
    job.indexed = entry();
    const cursor = this.catalog.cursorOf(job.indexed);
    if (!cursor) return false;
    const grown = source.grows && (source.size !== job.indexed.size || isSameFile(job.indexed, source));
    if (grown && this.attempt(source, () => witnessOf(source.path, cursor.position)) === job.indexed.witness) return false;
    const orphaned = this.catalog.remove([job.indexed.id]);
    job.indexed = entry();
    return orphaned;
  }

  private attempt<T>({ path }: Source, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (systemCode(error) !== 'ENOENT') this.note(path, error);
      return undefined;
    }
  }

  /** Returns how many bytes of the source are left, or undefined if it is done. */
  private readPage({ root, source, indexed }: Job): number | undefined {
    if (!indexed) return undefined;
    const read = this.attempt(source, () => {
      const page = archiveOf(root.tool).read(source, this.catalog.cursorOf(indexed), { whole: false, buffer: this.buffer });
      return { page, witness: source.grows ? witnessOf(source.path, page.cursor.position) : null };
    });
    if (!read) return undefined;
    this.catalog.add(indexed, source, read.page, read.witness);
    return read.page.more ? Math.max(0, source.size - read.page.cursor.position) : undefined;
  }

  close(): void {
    for (const watcher of this.watchers.values()) watcher.close();
  }
}
