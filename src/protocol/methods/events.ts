// Following every change.
import * as z from 'zod';
import { method, placed } from '../schema.js';
import { host } from './hosts.js';
import { receipt } from './receipt.js';
import { session } from './sessions.js';

export const change = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session'), session }),
  z.object({ type: z.literal('session-deleted'), id: z.string(), address: placed.address }),
  z.object({ type: z.literal('receipt'), receipt }),
  z.object({ type: z.literal('host'), host }),
  z.object({ type: z.literal('host-deleted'), name: z.string() }),
]);
export type Change = z.infer<typeof change>;

/** Sent as the notification `event`. `seq` rises by one; after a gap, subscribe again for a fresh snapshot. */
export type Event = Change & { seq: number };

const snapshot = z.object({ seq: z.number(), sessions: z.array(session), hosts: z.array(host) }).describe('Snapshot');
export type Snapshot = z.infer<typeof snapshot>;

export const eventMethods = {
  'events.subscribe': method('A snapshot of every host, then `event` notifications on this connection', {}, snapshot),
};
