// Relays: the reply to one send becomes a send to another session. They live on the daemon that was asked, since it alone
// is known to reach both hosts. Each step is stored before it is acted on, and may be taken again.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Request } from '../delivery/request.js';
import { derivedId } from '../delivery/rules.js';
import { asSignalboxError, type ErrorCode, SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import type { Relay } from '../protocol/methods/automation.js';
import type { Ask } from '../protocol/methods.js';
import { isOver } from '../protocol/receipts.js';
import type { Change, Receipt, Session } from '../protocol/types.js';
import type { Store } from '../store/store.js';
import { reportOf } from './report.js';
import { Table } from './table.js';

interface RelaysContext {
  store: Store;
  ask: Ask;
  observe(observer: (change: Change) => void): () => void;
  /** Whether a tool gives its prompts to a model. */
  hasModel(tool: string): boolean;
  onError(error: unknown): void;
}

type End = Pick<Session, 'id' | 'host' | 'address'>;

interface Stored extends Omit<Relay, 'from' | 'to'> {
  from: End;
  to: End;
  /** Fixed before it first leaves, so that a repeat has the same content. Dropped once the target's host has it. */
  text: string | null;
}

/** Enough for four rounds of writing and review. */
const MAX_HOPS = 8;
/** A dialog may wait over a holiday. */
const WAITS_FOR_TARGET_MS = 14 * 86_400_000;
/** A host's return is announced. This is for the failures that are not. */
const RETRY_MS = 15_000;
/** After these, the request may have been carried out. */
const IN_DOUBT: ErrorCode[] = ['link-lost', 'timeout'];
/** These do not pass with time. */
const FINAL: ErrorCode[] = [
  'host-not-found',
  'receipt-not-found',
  'id-conflict',
  'invalid-params',
  'invalid-prompt',
  'forbidden',
];

const isOpen = ({ state }: Stored) => state === 'waiting' || state === 'delivering';
const endOf = ({ id, host, address }: Session): End => ({ id, host, address });
const describe = ({ from, to, text: _, ...facts }: Stored): Relay => ({ ...facts, from: from.address, to: to.address });

function concerns({ id, deliveryId, from, to }: Stored, change: Change): boolean {
  if (change.type === 'receipt') return [id, deliveryId].includes(change.receipt.id);
  // After a gap in a host's events, its sessions are all that is announced.
  if (change.type === 'session') return [from.id, to.id].includes(change.session.id);
  return change.type === 'host' || change.type === 'host-deleted';
}

export class Relays {
  private readonly table: Table<Stored>;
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
    const settled: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => this.work.get(id) === settled && this.work.delete(id));
    this.work.set(id, settled);
    return result;
  }

  private stepSoon(id: string): void {
    if (this.due.has(id) || this.closed) return;
    this.due.add(id);
    this.unobserve ??= this.context.observe((change) => this.review(change));
    this.inTurn(id, async () => {
      this.due.delete(id);
      const relay = this.table.open.get(id);
      if (relay && !this.closed) await this.step(relay).catch((error) => this.onFailure(id, asSignalboxError(error)));
      if (this.table.open.size || this.due.size) return;
      this.unobserve?.();
      this.unobserve = undefined;
    }).catch(this.context.onError);
  }

  private update(id: string, change: Partial<Stored>): void {
    const relay = this.table.open.get(id);
    const next = relay && { ...relay, ...change };
    if (next && !this.closed && JSON.stringify(next) !== JSON.stringify(relay)) this.table.save(next);
  }

  private onFailure(id: string, { code, message }: SignalboxError): void {
    // A send that was cut off may still be on its way.
    const young = code === 'receipt-not-found' && Date.now() < Date.parse(this.table.get(id)?.createdAt ?? '') + RETRY_MS;
    if (FINAL.includes(code) && !young) return this.update(id, { state: 'failed', detail: message, text: null });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.review(), RETRY_MS).unref();
    this.update(id, { detail: message });
  }

  private async step(relay: Stored): Promise<void> {
    const { id, from, to } = relay;
    if (relay.state === 'waiting') {
      const receipt = await this.context.ask('chat.receipt', { id, host: from.host });
      if (receipt.sessionId !== from.id) throw new SignalboxError('id-conflict', `The send ${id} belongs to another session.`);
      if (!isOver(receipt)) return this.update(id, { detail: null });
      // "local" is what the target would call its own host.
      const host = from.host === to.host ? LOCAL_HOST : from.host === LOCAL_HOST ? hostname() : from.host;
      this.update(id, {
        state: 'delivering',
        text: reportOf(
          receipt,
          receipt.address.replace(/@[^@]*$/, () => `@${host}`),
        ),
      });
      return this.stepSoon(id);
    }
    const receipt = (await this.deliveryOf(relay)) ?? (await this.deliver(relay));
    if (!receipt) return this.update(id, { state: 'failed', detail: `${to.address} has been deleted.`, text: null });
    const { state, reason, address } = receipt;
    this.update(id, {
      state: state === 'sent' ? 'delivered' : isOver(receipt) ? 'failed' : 'delivering',
      detail: reason && `Its send is ${state} (${reason}).`,
      ...{ to: { ...to, address }, text: null },
    });
  }

  private async deliveryOf({ deliveryId, to }: Stored): Promise<Receipt | undefined> {
    return this.context.ask('chat.receipt', { id: deliveryId, host: to.host }).catch((error) => {
      if (error.code !== 'receipt-not-found') throw error;
      return undefined;
    });
  }

  /** To the session itself, whatever it is called now. Undefined if it has been deleted. */
  private async deliver({ deliveryId: id, to, text, hopsLeft }: Stored): Promise<Receipt | undefined> {
    const { sessions, hostErrors } = await this.context.ask('sessions.survey', { host: to.host });
    const failure = hostErrors[0]?.error;
    if (failure) throw new SignalboxError(failure.code, failure.message);
    const key = sessions.find((session) => session.id === to.id)?.address;
    if (key === undefined) return undefined;
    return this.context.ask('chat.send', { key, ifId: to.id, id, text: text ?? '', hopsLeft, expiresMs: WAITS_FOR_TARGET_MS });
  }

  /** Stores a relay, and then makes its send. A send that is refused at once has its caller told, and no relay. */
  create(
    given: Request & { from: string; to: string; maxHops?: number | undefined },
  ): Promise<{ relay: Relay; receipt: Receipt }> {
    const { from: source, to: target, maxHops, id = randomUUID(), ...request } = given;
    const { ask, hasModel } = this.context;
    const hopsLeft = Math.min(request.hopsLeft ?? maxHops ?? MAX_HOPS, maxHops ?? Number.POSITIVE_INFINITY) - 1;
    if (hopsLeft < 0) {
      const message = 'This turn came through as many relays as its chain may have. Nothing was sent.';
      throw new SignalboxError('hop-limit', message, 'End the exchange here. Only its first send can set --max-hops.');
    }
    return this.inTurn(id, async () => {
      const [from, to] = await Promise.all([ask('sessions.get', { key: source }), ask('sessions.get', { key: target })]);
      if (!hasModel(to.tool))
        throw new SignalboxError('unsupported', `${to.address} would run a reply as a command.`, 'Name an agent.');
      const earlier = this.table.get(id);
      if (earlier && (earlier.from.id !== from.id || earlier.to.id !== to.id))
        throw new SignalboxError('id-conflict', `The id ${id} belongs to a relay between other sessions. Nothing was sent.`);
      const isNew = !earlier || (earlier.state === 'failed' && !(await this.deliveryOf(earlier)));
      const relay = !isNew
        ? earlier
        : this.table.save({
            ...{ id, from: endOf(from), to: endOf(to), deliveryId: derivedId(id, `reply-${from.id.slice(0, 8)}`), hopsLeft },
            ...{ state: 'waiting', detail: null, text: null, createdAt: new Date().toISOString() },
          });
      try {
        const receipt = await ask('chat.send', { ...request, key: from.address, ifId: from.id, id, hopsLeft: relay.hopsLeft });
        if (!isNew || receipt.state !== 'not-sent') return { relay: describe(relay), receipt };
        this.table.delete(id);
        return { relay: { ...describe(relay), state: 'cancelled', detail: 'Its send was refused.' }, receipt };
      } catch (error) {
        if (isNew && !this.closed && !IN_DOUBT.includes(asSignalboxError(error).code)) this.table.delete(id);
        throw error;
      } finally {
        this.stepSoon(id);
      }
    });
  }

  list(): Relay[] {
    const relays = [...this.table.lastClosed(50), ...this.table.open.values()];
    return relays.map(describe).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  cancel(id: string): Promise<Relay> {
    return this.inTurn(id, async () => {
      const relay = this.table.get(id);
      if (!relay) throw new SignalboxError('relay-not-found', `There is no relay ${id}.`, 'See `signalbox relay ls`.');
      if (relay.state === 'delivered') throw new SignalboxError('not-cancellable', `The relay ${id} has delivered its reply.`);
      if (!isOpen(relay)) return describe(relay);
      if (relay.state === 'delivering' && (await this.deliveryOf(relay)))
        await this.context.ask('chat.cancel', { id: relay.deliveryId, host: relay.to.host });
      this.stepSoon(id);
      return describe(this.table.save({ ...relay, state: 'cancelled', detail: null, text: null }));
    });
  }
}
