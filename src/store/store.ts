// Opens SQLite and migrates it. The folders that use it own their tables and queries.
import { closeSync, existsSync, openSync, rmSync, statSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { SignalboxError, systemCode } from '../protocol/errors.js';

type Connection = InstanceType<typeof DatabaseSync>;
type Value = string | number | Uint8Array | null;

/** "SgBx", in the file's header, so that another program's database is never taken for ours. */
const APPLICATION_ID = 0x53674278;
const [SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_NOTADB] = [5, 11, 26];

const primaryCode = (error: unknown) => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

export class Store {
  private readonly statements = new Map<string, ReturnType<Connection['prepare']>>();

  constructor(private readonly db: Connection) {}

  private statement(sql: string) {
    const statement = this.statements.get(sql) ?? this.db.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  /** Returns how many rows it changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.statement(sql).run(...values).changes);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.statement(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** All of `work`'s changes reach the disk, or none. */
  transaction(work: () => void): void {
    this.db.exec('BEGIN IMMEDIATE');
    try {
      work();
      this.db.exec('COMMIT');
    } catch (error) {
      if (this.db.isTransaction) this.db.exec('ROLLBACK');
      throw error;
    }
  }

  /** Leaves everything in the one file, and no deleted text in the write-ahead log. */
  checkpoint(): void {
    this.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  /**
   * Writes the file afresh. `secure_delete` alone misses the old copy of a row that moved within its tree, and what an
   * undone transaction wrote on free pages.
   */
  vacuum(): void {
    // Its working copy is as large as the file, and so does not belong in memory.
    this.db.exec('PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY');
  }

  close({ checkpoint = true } = {}): void {
    // The connection lingers until its statements are collected, and must hold no lock meanwhile.
    if (this.db.isTransaction) this.db.exec('ROLLBACK');
    if (checkpoint) this.checkpoint();
    this.db.close();
  }
}

function damaged(path: string, why: string): SignalboxError {
  const hint = 'It was left as it is. Restore a backup, or move it away with its -wal file: running sessions are then adopted.';
  return new SignalboxError('state-damaged', `${path} is damaged: ${why}.`, hint);
}

/** The file's format version, read without changing it. */
export function formatOf(path: string, newest: number, usedBefore = false): number {
  if (usedBefore && statSync(path).size === 0) throw damaged(path, 'it is empty');
  const db = new DatabaseSync(path, { readOnly: true });
  try {
    const ask = (sql: string) => Object.values(db.prepare(sql).get() ?? {})[0];
    const version = Number(ask('PRAGMA user_version'));
    if (version > newest) {
      const message = `${path} has format ${version}, and this Signalbox reads up to ${newest}.`;
      throw new SignalboxError('state-too-new', message, 'It was left as it is. Upgrade Signalbox.');
    }
    const ours = version > 0 ? ask('PRAGMA application_id') === APPLICATION_ID : !ask('SELECT count(*) FROM sqlite_schema');
    if (!ours) throw damaged(path, 'it is not a Signalbox database');
    const check = ask('PRAGMA quick_check(1)');
    if (check !== 'ok') throw damaged(path, String(check).replaceAll('\n', ' '));
    return version;
  } catch (error) {
    throw isDamage(error) ? damaged(path, (error as Error).message) : error;
  } finally {
    db.close();
  }
}

/** Opens a database whose format version is the number of migrations that it has had. One `usedBefore` cannot be empty. */
export function openStore(path: string, migrations: readonly string[], usedBefore = false): Store {
  const isNew = !existsSync(path);
  closeSync(openSync(path, 'a', 0o600));
  const version = formatOf(path, migrations.length, usedBefore && !isNew);
  const db = new DatabaseSync(path, { timeout: 2000 });
  // FULL, because a receipt that was acknowledged must survive a power cut.
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
  const store = new Store(db);
  if (version < migrations.length) {
    store.transaction(() => {
      for (const migration of migrations.slice(version)) db.exec(migration);
      db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length}`);
    });
  }
  return store;
}

/** The library drops SQLite's code from a failure in the middle of reading rows, and that is all but always damage. */
export const isDamage = (error: unknown) =>
  systemCode(error) === 'ERR_SQLITE_ERROR' && [0, SQLITE_CORRUPT, SQLITE_NOTADB].includes(primaryCode(error));

export function deleteCache(path: string): void {
  for (const suffix of ['', '-journal', '-wal', '-shm']) rmSync(path + suffix, { force: true });
}

/** Opens a database that can be made again from other files. One that is damaged or has another version is started afresh. */
export function openCache(path: string, schema: string, version: number): Store {
  if (!existsSync(path)) deleteCache(path);
  closeSync(openSync(path, 'a', 0o600));
  const db = new DatabaseSync(path, { timeout: 5000 });
  try {
    // One process uses it, and mostly adds pages. A write-ahead log would write each of those twice.
    db.exec('PRAGMA page_size = 16384; PRAGMA journal_mode = DELETE; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON');
    db.exec('PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY');
    const found = db
      .prepare('SELECT user_version, (SELECT count(*) FROM sqlite_schema) AS tables FROM pragma_user_version')
      .get();
    if (!found?.tables) db.exec(`BEGIN; ${schema}; PRAGMA user_version = ${version}; COMMIT`);
    if (!found?.tables || found.user_version === version) return new Store(db);
  } catch (error) {
    if (!isDamage(error)) throw error;
  }
  db.close();
  deleteCache(path);
  return openCache(path, schema, version);
}

/**
 * Takes an exclusive lock on a file, and returns its release; undefined if another process holds it.
 * Node has no `flock`, and SQLite's lock ends with its process, so it is never stale.
 */
export function tryLock(path: string): (() => void) | undefined {
  const db = new DatabaseSync(path);
  try {
    db.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => db.close();
  } catch (error) {
    db.close();
    if (primaryCode(error) === SQLITE_BUSY) return undefined;
    throw error;
  }
}
