// A command that judges a send's turn.
import * as z from 'zod';
import { milliseconds, placed, word } from '../schema.js';

export const verify = z.strictObject({
  command: word.max(10_000).regex(/\S/, 'must not be blank'),
  retries: z.int().min(0).max(20).optional(),
  timeoutMs: milliseconds.optional(),
});

const run = z.object({
  /** Null if it was killed, or could not start. */
  exitCode: z.number().nullable(),
  timedOut: z.boolean(),
  /** The start and the end of stdout and stderr, as plain text. */
  output: z.string(),
  startedAt: z.string(),
  endedAt: z.string(),
});
export type VerificationRun = z.infer<typeof run>;

export const verification = z.object({
  command: z.string(),
  retries: z.number(),
  timeoutMs: z.number(),
  /** `pending` until the turn ends; `fixing` while the agent has a failure; `skipped` if there is no verdict. */
  state: z.enum(['pending', 'running', 'fixing', 'passed', 'failed', 'skipped']),
  /** Why it ended early. */
  detail: placed.prose.nullable(),
  runs: z.array(run),
  /** The latest send that took a failure back to the agent, and the reply to it. */
  fixId: z.string().nullable(),
  fixReply: z.string().nullable(),
});
export type Verification = z.infer<typeof verification>;
