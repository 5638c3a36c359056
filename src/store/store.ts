// Opens SQLite and migrates it. The folders that use it own their tables and queries.
import { closeSync, existsSync, openSync, statSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { SignalboxError } from '../protocol/errors.js';

type Connection = InstanceType<typeof DatabaseSync>;
type Value = string | number | null;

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

  run(sql: string, ...values: Value[]): void {
    this.statement(sql).run(...values);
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

  /** Leaves everything in the one file, so that copying it is a backup. */
  close(): void {
    this.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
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
    throw [SQLITE_CORRUPT, SQLITE_NOTADB].includes(primaryCode(error)) ? damaged(path, (error as Error).message) : error;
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
