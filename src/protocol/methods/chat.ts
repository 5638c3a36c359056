// Talking to a session: sends, their receipts, and answers to dialogs.
import * as z from 'zod';
import { keyed, line, method, milliseconds } from '../schema.js';
import { message } from './history.js';
import { receipt } from './receipt.js';
import { launchFlags, session } from './sessions.js';
import { verify } from './verification.js';

export const sendId = line.min(1).max(200);

export const sendFields = {
  text: z.string(),
  now: z.boolean().optional(),
  steer: z.boolean().optional(),
  command: z.boolean().optional(),
  images: z
    .array(z.strictObject({ name: line.optional(), data: z.string() }))
    .max(20)
    .optional(),
  ifRole: launchFlags.role,
  model: launchFlags.model,
  expiresMs: milliseconds.optional(),
  verify: verify.optional(),
  /** How many relays may still follow from its turn. The daemon sets it. */
  hopsLeft: z.int().min(0).optional(),
};

export const chatMethods = {
  'chat.send': method(
    'Store a prompt and deliver it once. Returns when it has settled, or has to wait',
    {
      ...keyed,
      id: sendId.optional(),
      ...sendFields,
    },
    receipt,
    { repeatable: true },
  ),
  'chat.wait': method(
    "Wait for the end of one send's turn and its verification, or for an idle session with an empty outbox. Stops at a dialog",
    { ...keyed, sendId: sendId.optional(), timeoutMs: milliseconds.optional() },
    z.object({ session, receipt: receipt.nullable() }).describe('Waited'),
    { repeatable: true },
  ),
  'chat.receipt': method('One receipt', { id: sendId }, receipt, { repeatable: true }),
  'chat.receipts': method(
    "A session's latest receipts, oldest first",
    { ...keyed, limit: z.int().positive().optional() },
    z.array(receipt),
  ),
  'chat.cancel': method('Take a send off the queue', { id: sendId }, receipt),
  'chat.interrupt': method('End the running turn', { ...keyed, keepQueue: z.boolean().optional() }, session),
  'chat.history': method(
    'The current conversation, or with `all` the earlier ones too',
    { ...keyed, all: z.boolean().optional(), limit: z.int().positive().optional() },
    z.array(message),
  ),
  'dialogs.respond': method(
    'Answer a dialog, and return once it has closed',
    {
      ...keyed,
      dialogId: z.string(),
      decision: z.enum(['allow', 'deny']).optional(),
      options: z.array(z.string()).optional(),
      texts: z.array(z.string()).optional(),
    },
    session,
    { needs: 'dialogs' },
  ),
};
