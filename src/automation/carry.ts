// One step of a relay. It may be taken any number of times: the reply's text and the id of its send are fixed beforehand.
import { hostname } from 'node:os';
import { SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import type { Ask } from '../protocol/methods.js';
import { isOver } from '../protocol/receipts.js';
import type { Receipt, Relay, Session } from '../protocol/types.js';
import { reportOf } from './report.js';

/** A session is known by its id. The address is the one that it had last. */
export type End = Pick<Session, 'id' | 'host' | 'address'>;

export interface StoredRelay extends Omit<Relay, 'from' | 'to'> {
  from: End;
  to: End;
  /** Dropped once the target's host has it. */
  text: string | null;
}

/** A dialog may wait over a holiday. */
const WAITS_FOR_TARGET_MS = 14 * 86_400_000;

async function awaitReply(ask: Ask, { id, from, to }: StoredRelay): Promise<Partial<StoredRelay>> {
  const receipt = await ask('chat.receipt', { id, host: from.host });
  if (receipt.sessionId !== from.id) throw new SignalboxError('id-conflict', `The send ${id} belongs to another session.`);
  if (!isOver(receipt)) return { detail: null };
  // "local" is what the target would call its own host.
  const host = from.host === to.host ? LOCAL_HOST : from.host === LOCAL_HOST ? hostname() : from.host;
  const source = `${receipt.address.split('@')[0]}@${host}`;
  return { state: 'delivering', detail: null, from: { ...from, address: receipt.address }, text: reportOf(receipt, source) };
}

export const deliveryOf = (ask: Ask, { deliveryId, to }: StoredRelay): Promise<Receipt | undefined> =>
  ask('chat.receipt', { id: deliveryId, host: to.host }).catch((error) => {
    if (error.code !== 'receipt-not-found') throw error;
    return undefined;
  });

/** To the session itself, whatever it is called now. Undefined if it has been deleted. */
async function deliver(ask: Ask, { deliveryId: id, to, text, hopsLeft }: StoredRelay): Promise<Receipt | undefined> {
  const key = (await ask('sessions.list', { host: to.host })).find((session) => session.id === to.id)?.address;
  if (key === undefined) return undefined;
  return ask('chat.send', { key, ifId: to.id, id, text: text ?? '', hopsLeft, expiresMs: WAITS_FOR_TARGET_MS });
}

/** Returns what has changed, which must be stored before the next step. */
export async function carry(ask: Ask, relay: StoredRelay): Promise<Partial<StoredRelay>> {
  // Any call would dial a lost host at once. Its link has a back-off, and announces its return.
  const { host } = relay.state === 'waiting' ? relay.from : relay.to;
  const lost = (await ask('hosts.list', {})).find(({ name }) => name === host)?.error;
  if (lost) return { detail: lost.message };
  if (relay.state === 'waiting') return awaitReply(ask, relay);
  const receipt = (await deliveryOf(ask, relay)) ?? (await deliver(ask, relay));
  if (!receipt) return { state: 'failed', detail: `${relay.to.address} has been deleted.`, text: null };
  const { state, reason, address } = receipt;
  return {
    state: state === 'sent' ? 'delivered' : isOver(receipt) ? 'failed' : 'delivering',
    detail: reason && `Its send is ${state} (${reason}).`,
    to: { ...relay.to, address },
    text: null,
  };
}
