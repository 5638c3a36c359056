// history.db: what has been read of each source, its searchable text, and its model calls. It is only a cache.
import { hash } from 'node:crypto';
import { deleteCache, openCache, type Store } from '../store/store.js';
import type { Cursor, Fact, Page, Source } from '../tools/archive.js';
import { Calls, isTime } from './calls.js';
import { fold } from './words.js';

/** Raise it whenever the schema, or what a reader makes of a record, changes: the index is then made again. */
const VERSION = 2;

const SCHEMA = `
  CREATE TABLE sources (
    id INTEGER PRIMARY KEY, ref TEXT NOT NULL UNIQUE, tool TEXT NOT NULL, root TEXT NOT NULL, path TEXT NOT NULL,
    conversationId TEXT NOT NULL, grows INTEGER NOT NULL, aside INTEGER NOT NULL,
    -- The source's size and time when it was last read to its end.
    size INTEGER NOT NULL, modifiedAt REAL NOT NULL, cursor TEXT, witness TEXT, skipped INTEGER NOT NULL, passages INTEGER NOT NULL,
    title TEXT, named INTEGER NOT NULL, opening TEXT, cwd TEXT, forkOf TEXT, startedAt INTEGER, updatedAt INTEGER
  );
  CREATE INDEX sources_by_time ON sources (updatedAt);
  CREATE INDEX sources_by_conversation ON sources (conversationId);
  CREATE INDEX sources_by_parent ON sources (forkOf) WHERE forkOf IS NOT NULL;
  CREATE TABLE passages (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = 'ascii');
  INSERT INTO words (words, rank) VALUES ('secure-delete', 1), ('hashsize', 16000000), ('automerge', 32), ('crisismerge', 64);
  -- Each call belongs to the first source in which it was seen. The others that hold it are its borrowers.
  CREATE TABLE bundles (id INTEGER PRIMARY KEY, source INTEGER NOT NULL, calls BLOB NOT NULL);
  CREATE INDEX bundles_by_source ON bundles (source);
  CREATE TABLE borrowers (owner INTEGER, source INTEGER, PRIMARY KEY (owner, source)) WITHOUT ROWID;
  CREATE INDEX borrowers_by_source ON borrowers (source);
  CREATE TABLE usage (
    source INTEGER, slot INTEGER, model TEXT, input INTEGER, output INTEGER, cacheWrite INTEGER, cacheRead INTEGER,
    PRIMARY KEY (source, slot, model)
  ) WITHOUT ROWID`;

/** A passage's id is its source's times this, plus its number: a match gives its source with no join. */
export const PASSAGES_PER_SOURCE = 2 ** 24;
/** A turn is one passage, unless it is longer than this. */
const PASSAGE_UNITS = 16_000;
const OPENING_UNITS = 200;
/** Words go in this much text at a time. Between pages, FTS5's table of them would be out of the processor's cache. */
const BURST_UNITS = 2_000_000;

export interface Indexed {
  id: number;
  ref: string;
  tool: string;
  root: string;
  path: string;
  conversationId: string;
  grows: number;
  aside: number;
  size: number;
  modifiedAt: number;
  cursor: string | null;
  /** A digest of bytes that have been read. If they differ now, the file was rewritten and not just added to. */
  witness: string | null;
  skipped: number;
  passages: number;
  title: string | null;
  named: number;
  /** The start of its first prompt. Without one it is not listed. */
  opening: string | null;
  cwd: string | null;
  forkOf: string | null;
  startedAt: number | null;
  updatedAt: number | null;
}

/** One id can stand in two folders, so the ref also holds a digest of the path. */
const refOf = (tool: string, { conversationId, path }: Source) => `${tool}:${conversationId}:${hash('sha256', path).slice(0, 8)}`;

export const textOrNull = (value: unknown) => (typeof value === 'string' && value.trim() ? value.slice(0, 4096) : null);

/** Not the clock's time: a busy machine would then get more batches, and more work. */
function workedMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function passagesOf(facts: Fact[]): string[] {
  const passages: string[] = [];
  for (const fact of facts) {
    if (fact.kind !== 'prompt' && fact.kind !== 'reply' && fact.kind !== 'call' && fact.kind !== 'command') continue;
    const open =
      fact.kind === 'prompt' || (passages.at(-1)?.length ?? PASSAGE_UNITS) >= PASSAGE_UNITS ? undefined : passages.pop();
    passages.push(open === undefined ? String(fact.text) : `${open}\n${fact.text}`);
  }
  // SQLite would store these as something else, and the words of a passage could then not be taken out again.
  return passages.map((passage) => passage.toWellFormed().replaceAll('\0', ' '));
}

/** What a page adds to the description of its conversation. */
function describe(indexed: Indexed, facts: Fact[]): void {
  for (const fact of facts) {
    if (fact.kind === 'about') {
      indexed.cwd ??= textOrNull(fact.cwd);
      indexed.forkOf ??= textOrNull(fact.forkOf);
      if (textOrNull(fact.title) && (fact.named || !indexed.named))
        [indexed.title, indexed.named] = [textOrNull(fact.title), Number(!!fact.named)];
    } else if (fact.kind === 'prompt' || fact.kind === 'reply' || fact.kind === 'call') {
      if (fact.kind === 'prompt')
        indexed.opening ??= String(fact.text).replace(/\s+/g, ' ').trim().slice(0, OPENING_UNITS).toWellFormed();
      if (!isTime(fact.at)) continue;
      indexed.startedAt = Math.min(indexed.startedAt ?? fact.at, fact.at);
      indexed.updatedAt = Math.max(indexed.updatedAt ?? 0, fact.at);
    }
  }
}

export class Catalog {
  readonly store: Store;
  private readonly calls: Calls;
  private unworded: [id: number, text: string][] = [];
  private unwordedUnits = 0;
  private beganAt: number | undefined;

  constructor(private readonly path: string) {
    this.store = openCache(path, SCHEMA, VERSION);
    this.calls = new Calls(this.store);
  }

  /** Begins a batch of changes, unless one is open. It may stay open between steps. Returns the work done in it, in milliseconds. */
  begin(): number {
    if (this.beganAt === undefined) this.store.run('BEGIN IMMEDIATE');
    this.beganAt ??= workedMs();
    return workedMs() - this.beganAt;
  }

  private addWords(): void {
    for (const [id, text] of this.unworded) this.store.run('INSERT INTO words (rowid, text) VALUES (?, ?)', id, fold(text));
    [this.unworded, this.unwordedUnits] = [[], 0];
  }

  commit(): void {
    if (this.beganAt === undefined) return;
    this.addWords();
    this.store.run('COMMIT');
    this.beganAt = undefined;
  }

  /** Leaves nothing in the file of what has been removed. If that fails, as on a full disk, the file itself goes. */
  scrub(): void {
    try {
      this.commit();
      this.store.vacuum();
    } catch (error) {
      deleteCache(this.path);
      throw error;
    }
  }

  /** The source's row, made if it has none. */
  entryFor(tool: string, root: string, source: Source): Indexed {
    const ref = refOf(tool, source);
    this.store.run(
      `INSERT OR IGNORE INTO sources (ref, tool, root, path, conversationId, grows, aside, size, modifiedAt, skipped, passages, named)
       VALUES (?, ?, ?, ?, ?, ?, ?, -1, 0, 0, 0, 0)`,
      ...[ref, tool, root, source.path, source.conversationId, Number(source.grows), Number(source.aside ?? false)],
    );
    return this.store.get<Indexed>('SELECT * FROM sources WHERE ref = ?', ref) as Indexed;
  }

  cursorOf({ cursor }: Indexed): Cursor | undefined {
    return cursor === null ? undefined : JSON.parse(cursor);
  }

  /** Takes in one page, within a batch. `indexed` is changed to match. */
  add(indexed: Indexed, source: Source, { facts, cursor, skipped, more }: Page, witness: string | null): void {
    const { store } = this;
    for (const text of indexed.aside ? [] : passagesOf(facts)) {
      const id = indexed.id * PASSAGES_PER_SOURCE + indexed.passages++;
      store.run('INSERT INTO passages VALUES (?, ?)', id, text);
      this.unworded.push([id, text]);
      this.unwordedUnits += text.length;
    }
    if (this.unwordedUnits > BURST_UNITS) this.addWords();
    this.calls.count(indexed, facts, source.modifiedAt);
    describe(indexed, [...facts, { kind: 'about', title: source.title ?? '' }]);
    if (!more) indexed.updatedAt ??= Math.round(source.modifiedAt);
    Object.assign(indexed, { cursor: JSON.stringify(cursor), witness, skipped: indexed.skipped + skipped });
    Object.assign(indexed, more ? { size: -1 } : { size: source.size, modifiedAt: source.modifiedAt });
    const columns = [
      'size',
      'modifiedAt',
      'cursor',
      'witness',
      'skipped',
      'passages',
      'title',
      'named',
      'opening',
      'cwd',
      'forkOf',
      'startedAt',
      'updatedAt',
    ] as const;
    store.run(
      `UPDATE sources SET ${columns.map((column) => `${column} = ?`)} WHERE id = ?`,
      ...columns.map((column) => indexed[column]),
      indexed.id,
    );
  }

  /** Takes out all that came from these sources. Returns whether others must now be read again, for the calls that they shared. */
  remove(ids: number[]): boolean {
    if (!ids.length) return false;
    this.addWords();
    const { store } = this;
    for (const id of ids) {
      const range = [id * PASSAGES_PER_SOURCE, (id + 1) * PASSAGES_PER_SOURCE - 1];
      const batch = () =>
        store.all<{ id: number; text: string }>('SELECT * FROM passages WHERE id BETWEEN ? AND ? LIMIT 100', ...range);
      for (let passages = batch(); passages.length; passages = batch()) {
        for (const passage of passages) {
          store.run("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", passage.id, fold(passage.text));
          store.run('DELETE FROM passages WHERE id = ?', passage.id);
        }
      }
    }
    const among = 'IN (SELECT value FROM json_each(?))';
    const list = JSON.stringify(ids);
    for (const rows of ['bundles WHERE source', 'usage WHERE source', 'borrowers WHERE source', 'sources WHERE id'])
      store.run(`DELETE FROM ${rows} ${among}`, list);
    const orphaned = store.run(
      `UPDATE sources SET size = -1, witness = 'stale' WHERE id IN (SELECT source FROM borrowers WHERE owner ${among})`,
      list,
    );
    store.run(`DELETE FROM borrowers WHERE owner ${among}`, list);
    return orphaned > 0;
  }
}
