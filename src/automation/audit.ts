// The log of every answer to a dialog. An answer is written before it is given, so that none is ever missing.
import type { AuditEntry } from '../protocol/methods/automation.js';
import type { Dialog } from '../protocol/types.js';
import { answerOf, type Response, respond } from '../sessions/dialogs.js';
import type { Session } from '../sessions/session.js';
import type { Store } from '../store/store.js';
import type { Answer } from '../tools/tool.js';
import { Excerpt } from './plain.js';

export const AUDIT_SCHEMA = `
  CREATE TABLE audit (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    conversation_id TEXT,
    entry TEXT NOT NULL
  ) STRICT;
  CREATE INDEX audit_of_session ON audit (session_id, place);`;

export type Answerer = Pick<AuditEntry, 'by' | 'detail'> & { answer?: string };

const TEXT = { head: 3000, tail: 1000 };

function wordsOf(answer: Answer): string {
  if (answer.kind === 'dismiss') return 'deny';
  if (answer.kind === 'option') return [answer.option.decision ?? answer.option.label, answer.text].filter(Boolean).join(': ');
  return answer.replies
    .map(({ chosen, text }) => [...chosen.map(({ label }) => label), text].filter(Boolean).join(', '))
    .join('; ');
}

interface Watched {
  dialog: Dialog;
  launchId: string | undefined;
  /** How many answers of ours are on their way to it, or have closed it. */
  answers: number;
  /** Its entry, once it has been seen to close by itself. */
  closedAs?: number;
}

export class Audit {
  private readonly watched = new WeakMap<Session, Watched>();

  constructor(private readonly store: Store) {}

  /** Returns its place in the log. */
  write(session: Session, dialog: Dialog, facts: Pick<AuditEntry, 'answer' | 'by' | 'detail' | 'confirmed'>): number {
    const text = dialog.text.length > TEXT.head + TEXT.tail ? new Excerpt(TEXT).add(dialog.text).text : dialog.text;
    const entry = { at: new Date().toISOString(), dialogId: dialog.id, kind: dialog.kind, text, ...facts };
    const sql = 'INSERT INTO audit (session_id, conversation_id, entry) VALUES (?, ?, ?)';
    this.store.run(sql, session.id, session.conversationId ?? null, JSON.stringify(entry));
    return this.store.get<{ place: number }>('SELECT last_insert_rowid() AS place')?.place ?? 0;
  }

  /** `sessions`' own `respond`, on the record. `approve` may throw, at the last moment at which nothing has been answered. */
  async respond(session: Session, response: Response, answerer: Answerer, approve?: (dialog: Dialog) => void): Promise<void> {
    let [place, watched] = [0, undefined as Watched | undefined];
    try {
      await respond(session, response, (dialog) => {
        approve?.(dialog);
        place = this.write(session, dialog, { answer: wordsOf(answerOf(dialog, response)), ...answerer, confirmed: false });
        watched = this.watched.get(session);
        if (watched) watched.answers++;
      });
    } catch (error) {
      if (watched) watched.answers--;
      throw error;
    }
    this.store.run("UPDATE audit SET entry = json_set(entry, '$.confirmed', json('true')) WHERE place = ?", place);
  }

  /** Told what each look finds, it notes the dialogs that close with no answer through `respond`. */
  observe(session: Session, dialog: Dialog | null): void {
    const [last, launchId] = [this.watched.get(session), session.record.launch?.id];
    if (last && last.dialog.id === dialog?.id) {
      // It was only being drawn again.
      if (last.closedAs) this.store.run('DELETE FROM audit WHERE place = ?', last.closedAs);
      last.closedAs = 0;
      return;
    }
    // A menu's id changes as a person moves through it.
    if (last && last.launchId === launchId && !last.answers && !last.closedAs && last.dialog.kind !== 'menu' && !session.intent) {
      const byFlag = last.dialog.kind === 'trust' && session.record.trust;
      const facts = byFlag ? ({ by: 'trust-flag', answer: 'allow' } as const) : ({ by: 'pane', answer: null } as const);
      last.closedAs = this.write(session, last.dialog, { ...facts, detail: null, confirmed: true });
    }
    if (dialog) this.watched.set(session, { dialog, launchId, answers: 0 });
  }

  /** The entries of these sessions, and of the deleted ones whose last address starts with `prefix`. */
  list(sessions: Session[], prefix: string, limit: number): AuditEntry[] {
    const addresses = new Map(sessions.map(({ id, address }) => [id, address]));
    const rows = this.store.all<{ id: string; entry: string }>(
      `SELECT session_id AS id, entry FROM audit
       WHERE session_id IN (SELECT value FROM json_each(?)) OR instr(entry ->> 'address', ?) = 1 ORDER BY place DESC LIMIT ?`,
      ...[JSON.stringify([...addresses.keys()]), prefix, limit],
    );
    return rows.reverse().map(({ id, entry }) => ({ address: addresses.get(id), sessionId: id, ...JSON.parse(entry) }));
  }

  /** Its entries stay, under the address that it had last. */
  onDelete({ id, address }: Session): void {
    this.store.run("UPDATE audit SET entry = json_set(entry, '$.address', ?) WHERE session_id = ?", address, id);
  }

  /** What a deleted conversation said goes. That a dialog was answered, when and by whom, stays. */
  onErased(conversationId: string): void {
    const answer =
      "CASE WHEN entry ->> 'answer' LIKE 'deny:%' THEN 'deny' WHEN entry ->> 'kind' = 'question' THEN '' ELSE entry ->> 'answer' END";
    this.store.run(
      `UPDATE audit SET entry = json_set(entry, '$.text', '', '$.answer', ${answer}) WHERE conversation_id = ?`,
      conversationId,
    );
  }
}
