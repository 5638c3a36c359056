// The durable record of what became of a send.
import * as z from 'zod';
import { oneOf, placed } from '../schema.js';
import { dialog } from './dialog.js';
import { verification } from './verification.js';

const state = z.enum(['queued', 'delivering', 'sent', 'not-sent', 'indeterminate']);
export type ReceiptState = z.infer<typeof state>;
const turnState = z.enum(['running', 'completed', 'failed', 'interrupted', 'lost']);
export type TurnState = z.infer<typeof turnState>;

/** Why a send waits. With `now`, why it was not sent. */
export type Obstacle = 'starting' | 'busy' | 'prompt-waiting' | 'draft' | 'unknown-screen';
/** Why a send was taken off the queue for good: a retry under its id gives the same receipt. */
export type Withdrawal = 'cancelled' | 'expired' | 'stopped' | 'reset' | 'deleted' | 'interrupted';
export type Refusal =
  | Obstacle
  | 'session-stopped'
  | 'role-condition-failed'
  | 'steer-unsupported'
  | 'unsupported'
  | 'model-switch-failed'
  | 'never-arrived'
  | 'launch-failed'
  | 'crash-loop';
export type Doubt = 'no-evidence' | 'found-in-composer';
export type Reason = Withdrawal | Refusal | Doubt;
const reason = oneOf<Reason>().nullable();

export const receipt = z
  .object({
    id: z.string(),
    address: placed.address,
    sessionId: z.string(),
    state,
    reason,
    /** More about the reason, for people. */
    detail: placed.prose.nullable(),
    evidence: oneOf<'transcript' | 'typed'>().nullable(),
    /** The dialog that holds up this send or its turn. */
    dialog: dialog.nullable(),
    /** The last assistant message of its turn. */
    reply: z.string().nullable(),
    /** Set if the session was relaunched for this send, and could not open the conversation that it was in. */
    notice: placed.prose.nullable(),
    /** The conversation that its turn is in. */
    conversationId: z.string().nullable(),
    /** The `at` of its message in that conversation. */
    promptAt: z.string().nullable().default(null),
    turn: z.object({ state: turnState, error: z.string().nullable() }).nullable(),
    verification: verification.nullable().default(null),
    createdAt: z.string(),
    updatedAt: z.string(),
  })
  .describe('Receipt');
export type Receipt = z.infer<typeof receipt>;

export const lastSend = z.object({ id: z.string(), at: z.string(), state, reason });
export type LastSend = z.infer<typeof lastSend>;
