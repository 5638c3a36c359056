// What every reader of a receipt must agree on.
import type { Receipt, Verification } from './types.js';

export const isVerifying = (verification: Pick<Verification, 'state'> | null | undefined) =>
  ['pending', 'running', 'fixing'].includes(verification?.state ?? '');

/** Whether there is nothing left to wait for: neither its turn, nor the verification of that. */
export const isOver = ({ state, turn, verification }: Receipt) =>
  state === 'not-sent' || state === 'indeterminate' || (turn !== null && turn.state !== 'running' && !isVerifying(verification));

/** The agent's last word, which after a failed verification is its reply to that. */
export const lastReply = ({ reply, verification }: Receipt) => verification?.fixReply ?? reply;

export function endingOf({ exitCode, timedOut }: Verification['runs'][number]): string {
  if (timedOut) return 'was killed at its time limit';
  return exitCode === null ? 'ended without an exit code' : `exited with code ${exitCode}`;
}
