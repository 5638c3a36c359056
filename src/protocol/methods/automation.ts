// Schedules, relays, approval rules and the audit log.
import * as z from 'zod';
import { agent, keyed, line, method, milliseconds, oneOf, placed } from '../schema.js';
import { sendFields, sendId } from './chat.js';
import { dialog } from './dialog.js';
import { receipt } from './receipt.js';
import { session } from './sessions.js';

const schedule = z
  .object({
    id: z.string(),
    address: placed.address,
    host: placed.host,
    sessionId: z.string(),
    /** Its first 200 characters. Empty once a timer has fired. */
    text: z.string(),
    /** Null for a timer. */
    cron: z.string().nullable(),
    timeZone: z.string(),
    /** Null once a timer has fired. */
    nextAt: z.string().nullable(),
    /** Where each firing's reply is relayed. */
    replyTo: placed.address.nullable().default(null),
    fired: z.number(),
    /** Firings that were left out, because the one before still waited or the send was refused. */
    skipped: z.number(),
    /** Why the latest firing made no send. */
    error: placed.prose.nullable(),
    /** Of its latest send. */
    receipt: receipt.nullable(),
    createdAt: z.string(),
  })
  .describe('Schedule');
export type Schedule = z.infer<typeof schedule>;

const relay = z
  .object({
    /** The id of the send whose reply it carries. */
    id: z.string(),
    from: placed.address,
    to: placed.address,
    /** `waiting` for the turn to end, then `delivering` until the receipt of `deliveryId` settles. */
    state: oneOf<'waiting' | 'delivering' | 'delivered' | 'failed' | 'cancelled'>(),
    /** What holds it up, or why it failed. */
    detail: placed.prose.nullable(),
    deliveryId: z.string(),
    /** How many more relays may follow from this one. */
    hopsLeft: z.number(),
    createdAt: z.string(),
  })
  .describe('Relay');
export type Relay = z.infer<typeof relay>;

const auditEntry = z
  .object({
    at: z.string(),
    address: placed.address,
    sessionId: z.string(),
    dialogId: z.string(),
    kind: dialog.shape.kind,
    /** What was asked. */
    text: z.string(),
    /** `allow`, `deny`, `stop` for a rule that turned itself off, or the options and words chosen. Null for `pane`. */
    answer: z.string().nullable(),
    /** `pane`: it closed without an answer through Signalbox. */
    by: oneOf<'rule' | 'person' | 'agent' | 'trust-flag' | 'pane'>(),
    /** The rule's pattern, the agent's address, or how the person was connected. */
    detail: z.string().nullable(),
    /** Whether the dialog was seen to close. */
    confirmed: z.boolean(),
  })
  .describe('AuditEntry');
export type AuditEntry = z.infer<typeof auditEntry>;

const { text, now, command, ifRole, model, expiresMs, verify, hopsLeft } = sendFields;
const maxHops = z.int().min(1).max(100).optional();
const when = line.max(200).optional();
const patterns = z.array(line.min(1).max(1000)).max(200);
const oneOrAll = { key: z.string().optional(), ...agent };

export const automationMethods = {
  'schedules.create': method(
    'Send a prompt later, by one of `in`, `at` and `cron`. The same `id` and content give the same schedule',
    {
      ...{ ...keyed, id: sendId.optional(), in: when, at: when, cron: when, timeZone: when },
      ...{ text, now, command, ifRole, model, expiresMs, verify, replyTo: z.string().optional(), maxHops, hopsLeft },
    },
    schedule,
  ),
  'schedules.list': method("A host's or a session's schedules, soonest first", oneOrAll, z.array(schedule)),
  'schedules.delete': method('End a schedule, and cancel a firing of it that is still queued', { id: sendId }, schedule),
  'relays.create': method(
    "Send a prompt to the address `from`, and deliver its turn's reply to the address `to`. Returns as `chat.send` does",
    { from: z.string(), to: z.string(), id: sendId.optional(), ...sendFields, maxHops },
    z.object({ relay, receipt }).describe('Relayed'),
  ),
  'relays.get': method('One relay, once it has taken every step that is due', { id: sendId }, relay),
  'relays.list': method(
    'The relays that this daemon carries, open ones and the latest 50 others, oldest first',
    {},
    z.array(relay),
  ),
  'relays.delete': method('Cancel a relay. The turn that it waits for goes on', { id: sendId }, relay),
  'approvals.set': method(
    'Answer permission dialogs by rule for a time, in place of any earlier rule',
    { ...keyed, forMs: milliseconds, allow: patterns.min(1), deny: patterns.optional(), stopOn: patterns.optional() },
    session,
    { needs: 'dialogs' },
  ),
  'approvals.clear': method('Turn auto-approval off', keyed, session, { repeatable: true }),
  'audit.list': method(
    "The latest answers to a host's or a session's dialogs, oldest first",
    { ...oneOrAll, limit: z.int().positive().max(100_000).optional() },
    z.array(auditEntry),
  ),
};
