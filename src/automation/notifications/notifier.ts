// Notifications: follows the sessions of every host, and posts a notice when one waits, finishes or dies.
import { isDeepStrictEqual } from 'node:util';
import type { Ask } from '../../protocol/methods.js';
import { isOver } from '../../protocol/receipts.js';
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

/** A send, and as many fixes as its verification may ask for. */
const LATEST_RECEIPTS = 21;

const hostOf = (address: string) => address.slice(address.lastIndexOf('@') + 1);

export class Notifier {
  /** The idle sessions that await a receipt, by host and id. Any later state takes a session out. */
  private readonly undecided = new Map<string, { session: Session }>();

  constructor(private readonly context: NotifierContext) {}

  hear(change: Change): void {
    const { store, onError } = this.context;
    try {
      if (change.type === 'session') this.review(change.session);
      else if (change.type === 'receipt') {
        const question = this.undecided.get(`${hostOf(change.receipt.address)} ${change.receipt.sessionId}`);
        if (question && isOver(change.receipt)) this.review(question.session);
      } else if (change.type === 'host-deleted') store.run('DELETE FROM notice_marks WHERE host = ?', change.name);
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
    const question = { session };
    this.undecided.set(key, question);
    this.context
      .ask('chat.receipts', { key: session.address, limit: LATEST_RECEIPTS })
      .then(
        (receipts) => {
          if (this.undecided.get(key) !== question) return;
          // The send that takes a failed verification back to the agent is part of the one that is verified.
          const receipt = receipts.find((sent) => sent.verification?.fixId === id) ?? receipts.find((sent) => sent.id === id);
          this.decide(session, receipt);
          if (!receipt || isOver(receipt)) this.undecided.delete(key);
        },
        // It has been renamed or deleted, or its host is out of reach. Each of those is heard of in its turn.
        () => undefined,
      )
      .catch(this.context.onError);
  }

  /** The mark and the notice are stored together, so that a crash neither loses a notice nor makes it twice. */
  private decide(session: Session, receipt?: Receipt): void {
    const { store, postbag, urlOf } = this.context;
    const known = this.markOf(session);
    const { mark, tell } = judge(known, session, receipt);
    if (isDeepStrictEqual(mark, known)) return;
    store.transaction(() => {
      store.run('INSERT OR REPLACE INTO notice_marks VALUES (?, ?, ?)', session.host, session.id, JSON.stringify(mark));
      if (tell) postbag.add(noticeOf(tell, session, receipt, urlOf(session)));
    });
    if (tell) postbag.pump();
  }
}
