// Relays: the reply to one send becomes a send to another session. They live on the daemon that was asked, since it alone
// is known to reach both hosts.
import { randomUUID } from 'node:crypto';
import type { Request } from '../delivery/request.js';
import { derivedId } from '../delivery/rules.js';
import { asSignalboxError, type ErrorCode, SignalboxError } from '../protocol/errors.js';
import type { Ask } from '../protocol/methods.js';
import type { Change, Receipt, Relay } from '../protocol/types.js';
import type { Store } from '../store/store.js';
import { carry, deliveryOf, type End, type StoredRelay } from './carry.js';
import { Table } from './table.js';

interface RelaysContext {
  store: Store;
  ask: Ask;
  observe(observer: (change: Change) => void): () => void;
  /** Whether a tool gives its prompts to a model. */
  hasModel(tool: string): boolean;
  onError(error: unknown): void;
}

/** Enough for four rounds of writing and review. */
const MAX_HOPS = 8;
/** A host's return is announced. This is for the failures that are not. */
const RETRY_MS = 15_000;
/** After these, the request may have been carried out. */
const IN_DOUBT: ErrorCode[] = ['link-lost', 'timeout', 'bad-answer'];
/** These do not pass with time. */
const FINAL: ErrorCode[] = ['host-not-found', 'receipt-not-found', 'id-conflict', 'invalid-params', 'invalid-prompt'];

const isOpen = ({ state }: StoredRelay) => state === 'waiting' || state === 'delivering';
const describe = ({ from, to, text: _, ...facts }: StoredRelay): Relay => ({ ...facts, from: from.address, to: to.address });

function concerns({ id, deliveryId, from, to }: StoredRelay, change: Change): boolean {
  if (change.type === 'receipt') return [id, deliveryId].includes(change.receipt.id);
  // A host that is lost, or is back, announces each of its sessions.
  if (change.type === 'session') return [from.id, to.id].includes(change.session.id);
  return change.type !== 'host' || change.host.state === 'connected';
}

/** How many relays may follow a new one. No caller can raise the count that its own turn was given. */
export function hopsAfter(inherited: number | undefined, most: number | undefined): number {
  const left = Math.min(inherited ?? most ?? MAX_HOPS, most ?? Number.POSITIVE_INFINITY);
  if (left > 0) return left - 1;
  const message = 'This turn came through as many relays as its chain may have. Nothing was sent.';
  throw new SignalboxError('hop-limit', message, 'End the exchange here. Only its first send can set --max-hops.');
}

export class Relays {
  private readonly table: Table<StoredRelay>;
  /** The work on each relay, one piece after another. */
  private readonly work = new Map<string, Promise<unknown>>();
  private readonly due = new Set<string>();
  private unobserve: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly context: RelaysContext) {
    this.table = new Table(context.store, 'relays', isOpen);
  }

  /** Takes the next step of each open relay that a change concerns, or of all. */
  review(change?: Change): void {
    for (const relay of this.table.open.values()) if (!change || concerns(relay, change)) this.stepSoon(relay.id);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    this.unobserve?.();
  }

  private inTurn<T>(id: string, act: () => Promise<T>): Promise<T> {
    const result = (this.work.get(id) ?? Promise.resolve()).then(act);
    const forget = () => void (this.work.get(id) === settled && this.work.delete(id));
    const settled: Promise<void> = result.then(forget, forget);
    this.work.set(id, settled);
    return result;
  }

  private stepSoon(id: string): void {
    if (this.due.has(id) || this.closed) return;
    this.due.add(id);
    this.unobserve ??= this.context.observe((change) => this.review(change));
    this.inTurn(id, async () => {
      this.due.delete(id);
      await this.step(id);
      if (this.table.open.size || this.due.size) return;
      this.unobserve?.();
      this.unobserve = undefined;
    }).catch(this.context.onError);
  }

  private async step(id: string): Promise<void> {
    const relay = this.table.open.get(id);
    if (!relay || this.closed) return;
    const next = { ...relay, ...(await carry(this.context.ask, relay).catch((error) => this.afterFailure(relay, error))) };
    if (this.closed || JSON.stringify(next) === JSON.stringify(relay)) return;
    try {
      this.table.save(next);
    } catch (error) {
      this.retryLater();
      throw error;
    }
    if (next.state !== relay.state) await this.step(id);
  }

  private retryLater(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.review();
    }, RETRY_MS).unref();
  }

  private afterFailure({ createdAt }: StoredRelay, error: unknown): Partial<StoredRelay> {
    const { code, message } = asSignalboxError(error);
    // A send that was cut off may still be on its way.
    const young = code === 'receipt-not-found' && Date.now() < Date.parse(createdAt) + RETRY_MS;
    if (FINAL.includes(code) && !young) return { state: 'failed', detail: message, text: null };
    this.retryLater();
    return { detail: message };
  }

  async targetAt(key: string): Promise<End> {
    const { id, host, address, tool } = await this.context.ask('sessions.get', { key });
    if (this.context.hasModel(tool)) return { id, host, address };
    throw new SignalboxError('unsupported', `${address} would run a reply as a command.`, 'Relay to a session that has a model.');
  }

  /** Stores a relay for a send, which is made already or is about to be. */
  add(id: string, from: End, to: End, hopsLeft: number): StoredRelay {
    const relay = this.table.save({
      ...{ id, from, to, hopsLeft, deliveryId: derivedId(id, `reply-${from.id.slice(0, 8)}`) },
      ...{ state: 'waiting', detail: null, text: null, createdAt: new Date().toISOString() },
    });
    this.stepSoon(id);
    return relay;
  }

  stateOf(id: string): Relay['state'] | undefined {
    return this.table.get(id)?.state;
  }

  /** Its two addresses, or none if there is no such relay. */
  endsOf(id: string): string[] {
    const relay = this.table.get(id);
    return relay ? [relay.from.address, relay.to.address] : [];
  }

  /** Stores a relay, and then makes its send. A send that is refused at once has its caller told, and no relay. */
  create(given: Request & { from: string; to: string; maxHops?: number | undefined }) {
    const { from: source, to: target, maxHops, id = randomUUID(), ...request } = given;
    const { ask } = this.context;
    const hopsLeft = hopsAfter(request.hopsLeft, maxHops);
    return this.inTurn(id, async (): Promise<{ relay: Relay; receipt: Receipt }> => {
      const [{ id: ifId, host, address }, to] = await Promise.all([ask('sessions.get', { key: source }), this.targetAt(target)]);
      const earlier = this.table.get(id);
      if (earlier && (earlier.from.id !== ifId || earlier.to.id !== to.id))
        throw new SignalboxError('id-conflict', `The id ${id} belongs to a relay between other sessions. Nothing was sent.`);
      const isNew = !earlier || (earlier.state === 'failed' && !(await deliveryOf(ask, earlier)));
      const relay = isNew ? this.add(id, { id: ifId, host, address }, to, hopsLeft) : earlier;
      const receipt = await ask('chat.send', { ...request, key: address, ifId, id, hopsLeft: relay.hopsLeft }).catch((error) => {
        if (isNew && !this.closed && !IN_DOUBT.includes(error.code)) this.table.delete(id);
        throw error;
      });
      if (!isNew || receipt.state !== 'not-sent') return { relay: describe(relay), receipt };
      this.table.delete(id);
      return { relay: { ...describe(relay), state: 'cancelled', detail: 'Its send was refused.' }, receipt };
    });
  }

  private stored(id: string): StoredRelay {
    const relay = this.table.get(id);
    if (relay) return relay;
    throw new SignalboxError('relay-not-found', `There is no relay ${id}.`, 'See `signalbox relay ls`.');
  }

  /** After taking every step that is due, so that whoever has seen the turn end finds the reply in its target's outbox. */
  async get(id: string): Promise<Relay> {
    await this.inTurn(id, () => this.step(id));
    return describe(this.stored(id));
  }

  list(): Relay[] {
    const relays = [...this.table.lastClosed(50), ...this.table.open.values()];
    return relays.map(describe).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  cancel(id: string): Promise<Relay> {
    const { ask } = this.context;
    return this.inTurn(id, async () => {
      const relay = this.stored(id);
      if (relay.state === 'delivered') throw new SignalboxError('not-cancellable', `The relay ${id} has delivered its reply.`);
      if (!isOpen(relay)) return describe(relay);
      if (relay.state === 'delivering' && (await deliveryOf(ask, relay)))
        await ask('chat.cancel', { id: relay.deliveryId, host: relay.to.host });
      this.stepSoon(id);
      return describe(this.table.save({ ...relay, state: 'cancelled', detail: null, text: null }));
    });
  }
}
