// Notices on their way: stored, sent to each sink in order, and retried a few times. No sink waits for another.
import type { Notice } from '../../protocol/methods/push.js';
import type { Store } from '../../store/store.js';
import type { Failure, Sink } from './sink.js';

export const POSTBAG_SCHEMA = `
  CREATE TABLE notices (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    sink TEXT NOT NULL,
    notice TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    due_at INTEGER NOT NULL
  ) STRICT;`;

/** The pause after each failed attempt but the last: enough for a restarting server, or a laptop finding its network. */
const RETRY_MS = [1000, 5000, 30_000, 120_000, 600_000];
const LONGEST_PAUSE_MS = Math.max(...RETRY_MS);
/** Older than this, a notice is more likely to mislead than to help. */
const EXPIRES_MS = 3_600_000;
const MAX_FOR_EACH_SINK = 100;
/** Inside the 15 s that a client waits for a trial. */
const ATTEMPT_DEADLINE_MS = 10_000;
/** An attempt that is cut off is made again, so a stopping daemon gives it this long to end. */
const CLOSE_GRACE_MS = 2000;

type Row = { seq: number; sink: string; notice: string; attempts: number; due_at: number };

export interface PostbagContext {
  store: Store;
  sinks(): Sink[];
  onFailure(facts: { sink: string; id: string; why: string; givenUp: boolean }): void;
  onError(error: unknown): void;
}

export class Postbag {
  private readonly sending = new Map<string, Promise<unknown>>();
  private readonly deadlines = new Set<AbortController>();
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly context: PostbagContext) {}

  /** Only stores it, so that it can be part of a transaction. `pump` sends it. */
  add(notice: Notice): void {
    const { store, sinks } = this.context;
    for (const { name } of sinks().filter(({ kinds }) => kinds.includes(notice.kind))) {
      store.run('INSERT INTO notices VALUES (NULL, ?, ?, 0, 0)', name, JSON.stringify(notice));
      const oldest = 'SELECT seq FROM notices WHERE sink = ? ORDER BY seq DESC LIMIT -1 OFFSET ?';
      store.run(`DELETE FROM notices WHERE seq IN (${oldest})`, name, MAX_FOR_EACH_SINK);
    }
  }

  pump(): void {
    if (this.closed) return;
    clearTimeout(this.timer);
    const heads = this.context.store.all<Row>('SELECT * FROM notices WHERE seq IN (SELECT min(seq) FROM notices GROUP BY sink)');
    const waits: number[] = [];
    for (const row of heads.filter(({ sink }) => !this.sending.has(sink))) {
      const wait = row.due_at - Date.now();
      // A longer one means that the clock was put back.
      if (wait > 0 && wait <= LONGEST_PAUSE_MS) waits.push(wait);
      else this.start(row);
    }
    if (waits.length) this.timer = setTimeout(() => this.pump(), Math.min(...waits)).unref();
  }

  private start(row: Row): void {
    const again = () => {
      this.sending.delete(row.sink);
      this.pump();
    };
    const sent = this.deliver(row).then(again, (error) => {
      this.context.onError(error);
      setTimeout(again, RETRY_MS[1]).unref();
    });
    this.sending.set(row.sink, sent);
  }

  private async deliver({ seq, sink: name, notice: json, attempts }: Row): Promise<void> {
    const { store, sinks, onFailure } = this.context;
    const notice: Notice = JSON.parse(json);
    const sink = sinks().find((sink) => sink.name === name);
    const stale = attempts > RETRY_MS.length || Date.now() - Date.parse(notice.at) > EXPIRES_MS;
    // Counted first, so that a crash or a full disk cannot make the attempts endless.
    store.run('UPDATE notices SET attempts = attempts + 1 WHERE seq = ?', seq);
    const failure = sink && (stale ? { why: 'it waited too long', retry: false } : await this.attempt(sink, notice));
    const pause = failure?.retry ? RETRY_MS[attempts] : undefined;
    if (failure) onFailure({ sink: name, id: notice.id, why: failure.why, givenUp: !pause });
    if (!pause) return void store.run('DELETE FROM notices WHERE seq = ?', seq);
    const dueAt = Date.now() + Math.ceil(Math.min(Math.max(pause, failure?.afterMs ?? 0), LONGEST_PAUSE_MS));
    store.run('UPDATE notices SET due_at = ? WHERE seq = ?', dueAt, seq);
  }

  async attempt(sink: Sink, notice: Notice): Promise<Failure | undefined> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), ATTEMPT_DEADLINE_MS);
    this.deadlines.add(deadline);
    try {
      return await sink.send(notice, deadline.signal);
    } finally {
      clearTimeout(timer);
      this.deadlines.delete(deadline);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    const cutOff = () => this.deadlines.forEach((deadline) => void deadline.abort());
    const timer = setTimeout(cutOff, CLOSE_GRACE_MS);
    await Promise.all(this.sending.values());
    clearTimeout(timer);
    cutOff();
  }
}
