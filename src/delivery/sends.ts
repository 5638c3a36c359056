// The stored sends: each row is at once a place in an outbox and a receipt.
import { isVerifying } from '../protocol/receipts.js';
import type { LastSend, Reason, Receipt, ReceiptState, TurnState, Verification } from '../protocol/types.js';
import type { Store } from '../store/store.js';

export const SENDS_SCHEMA = `
  CREATE TABLE sends (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL,
    phase TEXT NOT NULL,
    urgent INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    send TEXT NOT NULL
  ) STRICT;
  CREATE INDEX sends_of_session ON sends (session_id, place);
  CREATE INDEX sends_by_phase ON sends (session_id, phase, urgent, expires_at);
  CREATE INDEX sends_by_age ON sends (phase, updated_at);
  -- Apart from the sends, so that a change of state does not rewrite a megabyte.
  CREATE TABLE prompts (id TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;
  CREATE TABLE last_sends (session_id TEXT PRIMARY KEY, last_send TEXT NOT NULL) STRICT;`;

/** What is committed before anything is typed, so that the attempt can be judged after a crash. */
export interface Attempt {
  /** The mark of the screen before a paste. By it a later daemon sees that the tool has not read the paste. */
  screen?: string | undefined;
  /** The tmux buffer that holds the keys. While it exists, they have not been pasted. */
  buffer?: string;
  /** The same for the keys that submit, where those are separate. */
  submitBuffer?: string | undefined;
  /** In place of the buffers, for an attempt by API: the tool's id for the message. */
  messageId?: string;
  launchId: string;
  at: number;
  /** Where evidence can begin. */
  mark: { conversationId: string | undefined; position: number };
  typed?: { settleMs: number } | undefined;
  readMs?: number | undefined;
}

export interface Send {
  id: string;
  sessionId: string;
  /** The session's address when it last had one. */
  address: string;
  /** Of all that the id stands for. */
  digest: string;
  now: boolean;
  steer: boolean;
  command: boolean;
  images: string[];
  ifRole: string | null;
  model: string | null;
  createdAt: number;
  updatedAt: number;
  expiresAt: number;
  state: ReceiptState;
  reason: Reason | null;
  detail: string | null;
  evidence: Receipt['evidence'];
  /** Kept for as long as the transcript can still tell us something about this send. */
  attempt: Attempt | null;
  turn: { state: TurnState; error: string | null } | null;
  reply: string | null;
  notice: string | null;
  /** The conversation that its turn was in. */
  conversationId: string | null;
  verification?: StoredVerification | undefined;
  /** Set in a chain of relays: how many more may follow from its turn. */
  hopsLeft?: number | undefined;
  /** The time of the transcript's entry that began its turn. */
  promptAt?: number | undefined;
}

export type StoredVerification = Omit<Verification, 'fixReply'>;
export type Verifying = Send & { verification: StoredVerification };

export type Phase = 'queued' | 'delivering' | 'followed' | 'verifying' | 'done';

export function phaseOf({ state, attempt, turn, verification }: Send): Phase {
  if (state === 'queued' || state === 'delivering') return state;
  if (attempt) return 'followed';
  return turn?.state === 'completed' && isVerifying(verification) ? 'verifying' : 'done';
}

export class Sends {
  constructor(private readonly store: Store) {}

  private select(clauses: string, ...values: (string | number)[]): Send[] {
    return this.store.all<{ send: string }>(`SELECT send FROM sends ${clauses}`, ...values).map((row) => JSON.parse(row.send));
  }

  get(id: string): Send | undefined {
    return this.select('WHERE id = ?', id)[0];
  }

  text(id: string): string {
    return this.store.get<{ text: string }>('SELECT text FROM prompts WHERE id = ?', id)?.text ?? '';
  }

  /** Oldest first. */
  inPhase(sessionId: string, phase: Phase, limit = -1): Send[] {
    return this.select(
      'INDEXED BY sends_by_phase WHERE session_id = ? AND phase = ? ORDER BY place LIMIT ?',
      sessionId,
      phase,
      limit,
    );
  }

  /** The send whose turn is over, and whose verification is not. */
  verifying(sessionId: string): Verifying | undefined {
    return this.inPhase(sessionId, 'verifying', 1)[0] as Verifying | undefined;
  }

  /** Queued sends that do not wait their turn: those with `now` or `steer`. */
  urgent(sessionId: string): Send[] {
    return this.select(
      "INDEXED BY sends_by_phase WHERE session_id = ? AND phase = 'queued' AND urgent = 1 ORDER BY place",
      sessionId,
    );
  }

  expired(sessionId: string, now: number): Send[] {
    return this.select("WHERE session_id = ? AND phase = 'queued' AND expires_at <= ?", sessionId, now);
  }

  queue(sessionId: string): { count: number; firstExpiry: number | null } {
    const sql = "SELECT count(*) AS count, min(expires_at) AS firstExpiry FROM sends WHERE session_id = ? AND phase = 'queued'";
    return this.store.get(sql, sessionId) ?? { count: 0, firstExpiry: null };
  }

  latest(sessionId: string, limit: number): Send[] {
    return this.select('WHERE session_id = ? ORDER BY place DESC LIMIT ?', sessionId, limit).reverse();
  }

  /** The latest send that went in, if it has changed since a time. */
  lastSent(sessionId: string, since: number): Send[] {
    return this.select(
      "WHERE session_id = ? AND updated_at > ? AND send ->> 'state' = 'sent' ORDER BY place DESC LIMIT 1",
      sessionId,
      since,
    );
  }

  lastSend(sessionId: string): LastSend | null {
    const row = this.store.get<{ last_send: string }>('SELECT last_send FROM last_sends WHERE session_id = ?', sessionId);
    return row ? JSON.parse(row.last_send) : null;
  }

  /** Puts a send at the back of its queue, in place of an earlier try under the same id. */
  add(send: Send, text: string): void {
    this.store.transaction(() => {
      this.store.run(
        'REPLACE INTO sends (id, session_id, phase, urgent, expires_at, updated_at, send) VALUES (?, ?, ?, ?, ?, ?, ?)',
        ...[
          send.id,
          send.sessionId,
          phaseOf(send),
          Number(send.now || send.steer),
          send.expiresAt,
          send.updatedAt,
          JSON.stringify(send),
        ],
      );
      this.store.run('REPLACE INTO prompts VALUES (?, ?)', send.id, text);
    });
  }

  /** Stores changes to one session's sends together. A prompt's text is kept only while it may be needed. */
  save(sends: Send[], lastSend?: LastSend): void {
    this.store.transaction(() => {
      for (const send of sends) {
        const phase = phaseOf(send);
        this.store.run(
          'UPDATE sends SET phase = ?, updated_at = ?, send = ? WHERE id = ?',
          phase,
          send.updatedAt,
          JSON.stringify(send),
          send.id,
        );
        if (phase === 'done') this.store.run('DELETE FROM prompts WHERE id = ?', send.id);
      }
      if (lastSend && sends[0])
        this.store.run('REPLACE INTO last_sends VALUES (?, ?)', sends[0].sessionId, JSON.stringify(lastSend));
    });
  }

  /** A deleted session's receipts stay, so that a late retry is still known, under the address that it had last. */
  orphan(sessionId: string, address: string): void {
    this.store.transaction(() => {
      this.store.run(`UPDATE sends SET send = json_set(send, '$.address', ?) WHERE session_id = ?`, address, sessionId);
      this.store.run('DELETE FROM last_sends WHERE session_id = ?', sessionId);
    });
  }

  /**
   * Takes what a deleted conversation said out of the receipts and the database's log, with the last lines of its sessions.
   * Returns the images that only its sends had.
   */
  forgetConversation(id: string, sessionIds: string[]): string[] {
    const images = "SELECT value FROM sends, json_each(send, '$.images') WHERE send ->> 'conversationId' IS";
    const own = this.store.all<{ value: string }>(`${images} ?1 EXCEPT ${images} NOT ?1`, id).map(({ value }) => value);
    const failedLaunches =
      "session_id IN (SELECT value FROM json_each(?)) AND send ->> 'reason' IN ('launch-failed', 'crash-loop')";
    this.store.run(
      `UPDATE sends SET send = json_replace(send, '$.detail', NULL) WHERE ${failedLaunches}`,
      JSON.stringify(sessionIds),
    );
    const erased = "json_replace(send, '$.reply', NULL, '$.turn.error', NULL)";
    this.store.run(`UPDATE sends SET send = ${erased} WHERE send ->> 'conversationId' = ?`, id);
    this.store.vacuum();
    this.store.checkpoint();
    return own;
  }

  forgetBefore(time: number): void {
    this.store.run("DELETE FROM sends WHERE phase = 'done' AND updated_at < ?", time);
  }
}
