// The stored schedules, relays and rules: records by id. The open ones are also held in memory, so that asking is free.
import type { Store } from '../store/store.js';

const NAMES = ['schedules', 'relays', 'rules'] as const;

export const TABLES_SCHEMA = NAMES.map(
  (name) => `CREATE TABLE ${name} (id TEXT PRIMARY KEY, closed_at INTEGER, record TEXT NOT NULL) STRICT;`,
).join('\n');

/** As long as a receipt, so that a repeated request is known for as long. */
const KEEP_CLOSED_MS = 30 * 86_400_000;

export class Table<Row extends { id: string }> {
  private readonly held: Map<string, Row>;

  constructor(
    private readonly store: Store,
    private readonly name: (typeof NAMES)[number],
    private readonly isOpen: (row: Row) => boolean,
  ) {
    this.held = new Map(this.select('closed_at IS NULL ORDER BY rowid').map((row) => [row.id, row]));
  }

  private select(clauses: string, ...values: (string | number)[]): Row[] {
    const rows = this.store.all<{ record: string }>(`SELECT record FROM ${this.name} WHERE ${clauses}`, ...values);
    return rows.map(({ record }) => JSON.parse(record));
  }

  get open(): ReadonlyMap<string, Row> {
    return this.held;
  }

  get(id: string): Row | undefined {
    return this.held.get(id) ?? this.select('id = ?', id)[0];
  }

  lastClosed(limit: number): Row[] {
    return this.select('closed_at IS NOT NULL ORDER BY closed_at DESC LIMIT ?', limit);
  }

  /** If it cannot be stored, nothing has changed. */
  save(row: Row): Row {
    const closedAt = this.isOpen(row) ? null : Date.now();
    if (closedAt) this.store.run(`DELETE FROM ${this.name} WHERE closed_at < ?`, closedAt - KEEP_CLOSED_MS);
    this.store.run(`REPLACE INTO ${this.name} VALUES (?, ?, ?)`, row.id, closedAt, JSON.stringify(row));
    if (closedAt) this.held.delete(row.id);
    else this.held.set(row.id, row);
    return row;
  }

  delete(id: string): void {
    this.store.run(`DELETE FROM ${this.name} WHERE id = ?`, id);
    this.held.delete(id);
  }
}
