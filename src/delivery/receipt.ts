// A stored send as its caller sees it.
import type { Obstacle, Receipt, Verification } from '../protocol/types.js';
import type { Session } from '../sessions/session.js';
import { phaseOf, type Send, type Sends } from './sends.js';

function verificationOf(send: Send, sends: Sends): Verification | null {
  const { verification } = send;
  if (!verification) return null;
  const state = verification.state === 'pending' && phaseOf(send) === 'done' ? 'skipped' : verification.state;
  return {
    ...verification,
    state,
    fixReply: verification.fixId === null ? null : (sends.get(verification.fixId)?.reply ?? null),
  };
}

/** A receipt outlives its session. `obstacle` is asked only of a send that waits. */
export function receiptOf(send: Send, sends: Sends, session: Session | undefined, obstacle: () => Obstacle | undefined): Receipt {
  const { id, sessionId, state, detail, evidence, reply, turn, notice, conversationId } = send;
  const open = state === 'queued' || turn?.state === 'running' || phaseOf(send) === 'verifying';
  return {
    id,
    address: session?.address ?? send.address,
    sessionId,
    state,
    reason: state === 'queued' && session ? (obstacle() ?? null) : send.reason,
    detail,
    evidence,
    dialog: (open && session?.dialog) || null,
    reply,
    notice,
    conversationId,
    promptAt: send.promptAt ? new Date(send.promptAt).toISOString() : null,
    turn,
    verification: verificationOf(send, sends),
    createdAt: new Date(send.createdAt).toISOString(),
    updatedAt: new Date(send.updatedAt).toISOString(),
  };
}
