// When a session waits, finishes or dies. It compares states rather than counting events, so that hearing the same
// state again, after a reconnect or a restart, says nothing, and a change that happened meanwhile is still told.
import type { Notice } from '../../protocol/methods/push.js';
import { isOver } from '../../protocol/receipts.js';
import type { Receipt, Session } from '../../protocol/types.js';

/** What is remembered of a session. */
export interface Mark {
  /** Work has been seen whose end has not been told. */
  busy: boolean;
  /** The latest send whose turn needs no more telling. */
  sendId: string | null;
  /** The dialog or the exit that the session is still in, and that has been told. */
  told: string | null;
}

export interface Verdict {
  mark: Mark;
  tell?: Notice['kind'] | undefined;
}

const EXIT = 'exit';

/** By a person, who needs no telling. */
const wasCutShort = ({ turn, verification }: Receipt) =>
  turn?.state === 'interrupted' || (turn?.state === 'completed' && verification?.state === 'skipped');

/** The send whose receipt `judge` needs. A tool can look idle before that turn begins, and a short turn is never seen at all. */
export function sendInQuestion(mark: Mark | undefined, { state, lastSend }: Session): string | undefined {
  return mark && state === 'idle' && lastSend?.state === 'sent' && lastSend.id !== mark.sendId ? lastSend.id : undefined;
}

export function judge(known: Mark | undefined, session: Session, receipt?: Receipt): Verdict {
  const { state, dialog, queued, lastSend } = session;
  const sendId = lastSend?.state === 'sent' ? lastSend.id : (known?.sendId ?? null);
  // What a session did before we first saw it is no news.
  const mark = known ?? { busy: false, sendId, told: state === 'exited' ? EXIT : null };
  switch (state) {
    case 'working':
      return { mark: { ...mark, busy: true, told: null } };
    case 'waiting':
      return dialog && dialog.id !== mark.told ? { mark: { ...mark, told: dialog.id }, tell: 'waiting' } : { mark };
    case 'idle': {
      if (receipt && !isOver(receipt)) return { mark: { ...mark, told: null } };
      const worked = !(receipt && wasCutShort(receipt)) && (mark.busy || sendId !== mark.sendId);
      if (queued > 0 || lastSend?.state === 'delivering') return { mark: { busy: worked, sendId, told: null } };
      return { mark: { busy: false, sendId, told: null }, tell: worked ? 'finished' : undefined };
    }
    case 'exited':
      return { mark: { busy: false, sendId, told: EXIT }, tell: mark.told === EXIT ? undefined : 'died' };
    case 'starting':
    case 'stopped':
      return { mark: { busy: false, sendId, told: null } };
    default:
      return { mark };
  }
}
