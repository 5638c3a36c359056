// Notifications: follows the sessions of every host, and posts a notice when one waits, finishes or dies.
import { isDeepStrictEqual } from 'node:util';
import { asSignalboxError } from '../../protocol/errors.js';
import type { Ask } from '../../protocol/methods.js';
import { isVerifying } from '../../protocol/receipts.js';
import type { Change, Receipt, Session } from '../../protocol/types.js';
import type { Store } from '../../store/store.js';
import { judge, type Mark, sendInQuestion } from './judge.js';
import { noticeOf } from './notice.js';
import { POSTBAG_SCHEMA, type Postbag } from './postbag.js';
import { PUSH_SCHEMA } from './push.js';

export const NOTIFICATIONS_SCHEMA = `${POSTBAG_SCHEMA}${PUSH_SCHEMA}
  CREATE TABLE notice_marks (host TEXT, session_id TEXT, mark TEXT NOT NULL, PRIMARY KEY (host, session_id)) STRICT;`;

interface NotifierContext {
  store: Store;
  postbag: Postbag;
  ask: Ask;
  /** The session's page in the web app, if that has an address outside this machine. */
  urlOf(session: Session): string | null;
  onError(error: unknown): void;
}

const hostOf = (address: string) => address.slice(address.lastIndexOf('@') + 1);

export class Notifier {
  /** The idle sessions that await a receipt, by host and id. Any later state takes a session out. */
  private readonly undecided = new Map<string, Session>();

  constructor(private readonly context: NotifierContext) {}

  hear(change: Change): void {
    const { store, onError } = this.context;
    try {
      if (change.type === 'session') this.review(change.session);
      else if (change.type === 'receipt') this.conclude(change.receipt);
      else if (change.type === 'host-deleted') store.run('DELETE FROM notice_marks WHERE host = ?', change.name);
      else if (change.type === 'session-deleted') {
        this.undecided.delete(`${hostOf(change.address)} ${change.id}`);
        store.run('DELETE FROM notice_marks WHERE host = ? AND session_id = ?', hostOf(change.address), change.id);
      }
    } catch (error) {
      onError(error);
    }
  }

  private markOf({ host, id }: Session): Mark | undefined {
    const row = this.context.store.get<{ mark: string }>(
      'SELECT mark FROM notice_marks WHERE host = ? AND session_id = ?',
      host,
      id,
    );
    return row && JSON.parse(row.mark);
  }

  private review(session: Session): void {
    const [key, id] = [`${session.host} ${session.id}`, sendInQuestion(this.markOf(session), session)];
    this.undecided.delete(key);
    if (id === undefined) return this.decide(session);
    this.undecided.set(key, session);
    this.context
      .ask('chat.receipt', { id, host: session.host })
      .then(
        (receipt) => this.conclude(receipt),
        // After any other failure the host is out of reach, and its sessions are heard of again when it returns.
        (error) =>
          asSignalboxError(error).code === 'receipt-not-found' && this.undecided.get(key) === session && this.decide(session),
      )
      .catch(this.context.onError);
  }

  private conclude(receipt: Receipt): void {
    const key = `${hostOf(receipt.address)} ${receipt.sessionId}`;
    const session = this.undecided.get(key);
    if (!session || (session.lastSend?.id !== receipt.id && session.lastSend?.id !== receipt.verification?.fixId)) return;
    // The verdict is the end of the work, and comes on the receipt that asked for it.
    if (receipt.turn?.state === 'completed' && (receipt.verification ? isVerifying(receipt.verification) : session.verifying))
      return;
    if (receipt.turn?.state !== 'running') this.undecided.delete(key);
    this.decide(session, receipt);
  }

  /** The mark and the notice are stored together, so that a crash neither loses a notice nor makes it twice. */
  private decide(session: Session, receipt?: Receipt): void {
    const { store, postbag, urlOf } = this.context;
    const known = this.markOf(session);
    const { mark, tell } = judge(known, session, receipt?.turn);
    if (isDeepStrictEqual(mark, known)) return;
    store.transaction(() => {
      store.run('INSERT OR REPLACE INTO notice_marks VALUES (?, ?, ?)', session.host, session.id, JSON.stringify(mark));
      if (tell) postbag.add(noticeOf(tell, session, receipt, urlOf(session)));
    });
    if (tell) postbag.pump();
  }
}
