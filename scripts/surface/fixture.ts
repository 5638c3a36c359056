// What the script that writes a state.db shares with the test that opens it.
import { DatabaseSync } from '@photostructure/sqlite';

/** What the file has in place of the things of the machine that wrote it. */
export const STAND_INS = { root: '/sandbox-root', url: 'http://receiver.invalid', token: 'dummy-token', code: 'dummy-code' };

function withTables<T>(path: string, visit: (db: InstanceType<typeof DatabaseSync>, table: string) => T): Record<string, T> {
  const db = new DatabaseSync(path);
  try {
    const tables = db.prepare(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`).all();
    const results = Object.fromEntries(tables.map(({ name }) => [name, visit(db, `${name}`)]));
    // This leaves no replaced text in a free page, and nothing in the write-ahead log.
    db.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
    return results;
  } finally {
    db.close();
  }
}

export const rowsOf = (path: string) =>
  withTables(path, (db, table) => db.prepare(`SELECT * FROM ${table}`).all() as Record<string, unknown>[]);

export type Swaps = [from: string, to: string][];

export const swapped = (text: string, swaps: Swaps) => swaps.reduce((result, [from, to]) => result.replaceAll(from, to), text);

/** Replaces text in every column of every table. */
export function swapIn(path: string, swaps: Swaps): void {
  withTables(path, (db, table) => {
    for (const { name } of db.prepare(`SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'`).all(table))
      for (const swap of swaps) db.prepare(`UPDATE ${table} SET "${name}" = replace("${name}", ?, ?)`).run(...swap);
  });
}
