// Typed JSON-RPC over any link: calls, subscriptions and reconnecting.
import { SignalboxError } from '../protocol/errors.js';
import type { Caller, Method, Params, Result } from '../protocol/methods.js';
import type { Event, Snapshot } from '../protocol/types.js';
import { MAX_MESSAGE_BYTES, type Response } from '../protocol/wire.js';

export interface Link {
  send(message: string): void;
  close(): void;
}

/** Opens a link. `again` is true when only a subscription wants it back. */
export type OpenLink = (peer: { onMessage(message: string): void; onClose(): void }, again: boolean) => Promise<Link>;

export interface Subscriber {
  /** First, and again after every gap: it replaces all that was known. */
  onSnapshot?(snapshot: Snapshot): void;
  onEvent(event: Event): void;
}

const CALL_TIMEOUT_MS = 15_000;
const WAITS_BY_DESIGN =
  /^(sessions\.(create|restart|reset|stop|delete)|hosts\.add|daemon\.check|chat\.(send|wait|interrupt)|dialogs\.respond|relays\.(create|get|delete)|worktrees\.\w+|history\.(index|get|delete))$/;
const RECONNECT_MS = { first: 100, longest: 5000 };

type Arguments<M extends Method> =
  [params: Params<M>, options?: { timeoutMs?: number }] | (object extends Params<M> ? [] : never);

export class Client {
  private link: Promise<Link> | undefined;
  private lastId = 0;
  private readonly calls = new Map<unknown, (response: Response | SignalboxError) => void>();
  private readonly subscribers = new Set<Subscriber>();
  private readonly listeners = new Set<(method: string, params: unknown) => void>();
  /** The latest event seen; undefined while a snapshot is awaited. */
  private seq: number | undefined;
  private reconnect: ReturnType<typeof setTimeout> | undefined;
  private closed = false;

  constructor(
    private readonly openLink: OpenLink,
    private readonly callerFor: (method: Method) => Caller | undefined = () => undefined,
  ) {}

  /** Connects now rather than at the first call. */
  async open(): Promise<this> {
    await this.connect(false);
    return this;
  }

  private connect(again: boolean): Promise<Link> {
    if (this.closed) return Promise.reject(new SignalboxError('daemon-unavailable', 'The client has been closed.'));
    this.link ??= this.openLink({ onMessage: (message) => this.receive(message), onClose: () => this.lost() }, again).catch(
      (error) => {
        this.link = undefined;
        throw error;
      },
    );
    return this.link;
  }

  private lost(): void {
    [this.link, this.seq] = [undefined, undefined];
    const error = new SignalboxError(
      'link-lost',
      'The link to the daemon broke before it answered.',
      'The request may have been carried out.',
    );
    for (const settle of [...this.calls.values()]) settle(error);
    for (const listener of [...this.listeners]) listener('link-lost', {});
    this.resubscribe(RECONNECT_MS.first);
  }

  private receive(text: string): void {
    const message: Response | { method: string; params: Event } = JSON.parse(text);
    if (!('method' in message)) return this.calls.get(message.id)?.(message);
    for (const listener of [...this.listeners]) listener(message.method, message.params);
    if (message.method !== 'event' || this.seq === undefined) return;
    const gap = message.params.seq !== this.seq + 1;
    this.seq = gap ? undefined : message.params.seq;
    if (gap) this.resubscribe(0);
    else for (const subscriber of this.subscribers) subscriber.onEvent(message.params);
  }

  /** `onResult` runs before any later message is read, which a promise's reaction would not. */
  private async request<M extends Method>(method: M, params: object, timeoutMs?: number, onResult?: (result: Result<M>) => void) {
    const id = ++this.lastId;
    const text = JSON.stringify({ jsonrpc: '2.0', id, method, params: { caller: this.callerFor(method), ...params } });
    if (text.length > MAX_MESSAGE_BYTES / 3 && new TextEncoder().encode(text).length > MAX_MESSAGE_BYTES) {
      throw new SignalboxError('message-too-large', 'The request is over 32 MB. Nothing was sent.', 'Send less at once.');
    }
    const link = await this.connect(false);
    const limit = timeoutMs ?? (WAITS_BY_DESIGN.test(method) ? undefined : CALL_TIMEOUT_MS);
    return new Promise<Result<M>>((resolve, reject) => {
      const settle = (response: Response | SignalboxError) => {
        clearTimeout(timer);
        this.calls.delete(id);
        if (response instanceof SignalboxError) return reject(response);
        if ('error' in response)
          return reject(new SignalboxError(response.error.data.code, response.error.message, response.error.data.hint));
        onResult?.(response.result as Result<M>);
        resolve(response.result as Result<M>);
      };
      const late = () =>
        settle(new SignalboxError('timeout', `${method} had no answer in time.`, 'The request may still be carried out.'));
      const timer = limit === undefined ? undefined : setTimeout(late, limit);
      this.calls.set(id, settle);
      link.send(text);
    });
  }

  /** Rejects with a `SignalboxError`. A call is never repeated by itself; a send can be, under its `id`. */
  async call<M extends Method>(method: M, ...[params, options]: Arguments<M>): Promise<Result<M>> {
    if (method !== 'chat.send') return this.request(method, params ?? {}, options?.timeoutMs);
    const id = (params as Params<'chat.send'>).id ?? crypto.randomUUID();
    return this.request(method, { ...params, id }, options?.timeoutMs).catch((error) => {
      throw error instanceof SignalboxError ? error.about(id) : error;
    });
  }

  private async snapshot(): Promise<void> {
    await this.request('events.subscribe', {}, undefined, (snapshot) => {
      this.seq = snapshot.seq;
      for (const subscriber of this.subscribers) subscriber.onSnapshot?.(snapshot);
    });
  }

  private resubscribe(afterMs: number): void {
    clearTimeout(this.reconnect);
    if (this.closed || !this.subscribers.size) return;
    this.reconnect = setTimeout(() => {
      this.connect(true)
        .then(() => this.snapshot())
        .catch(() => this.resubscribe(Math.min(2 * afterMs + RECONNECT_MS.first, RECONNECT_MS.longest)));
    }, afterMs);
  }

  /** Follows every change, across lost links and restarts of the daemon. Resolves to the way to stop. */
  async subscribe(subscriber: Subscriber): Promise<() => void> {
    const stop = () => void this.subscribers.delete(subscriber);
    this.subscribers.add(subscriber);
    await this.snapshot().catch((error) => {
      stop();
      throw error;
    });
    return stop;
  }

  /** Hears every notification, and `link-lost` when the link breaks. Returns the way to stop. */
  onNotification(listener: (method: string, params: unknown) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.reconnect);
    this.link?.then((link) => link.close()).catch(() => undefined);
  }
}
