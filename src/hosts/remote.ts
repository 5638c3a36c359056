// One other host, under one pairing: its link, kept up, and calls to it.
import type * as z from 'zod';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { type Method, methods, type Result } from '../protocol/methods.js';
import { errorData } from '../protocol/schema.js';
import type { Change, Host } from '../protocol/types.js';
import { capabilityOf } from '../protocol/version.js';
import type { Answer, Channel } from './channel.js';
import { Mirror } from './mirror.js';
import type { Pairing } from './pairings.js';
import { stamp } from './stamp.js';

export interface RemoteContext {
  open(ending: AbortController): Promise<Channel>;
  publish(change: Change): void;
}

/** A host that refused us will not change its mind soon. A link that lasted `steady` starts the back-off again. */
const RECONNECT_MS = { first: 100, longest: 30_000, refused: 300_000, steady: 2000 };
const INTRODUCTION_MS = 10_000;
/** Less than a client waits, so that it learns that nothing has left. The link goes on being opened. */
const WAIT_FOR_LINK_MS = 10_000;

export class Remote {
  readonly mirror: Mirror;
  /** Hears the notifications other than events, and `link-lost`. */
  onNotification: (method: string, params: unknown) => void = () => undefined;
  private status: Pick<Host, 'state' | 'stateSince' | 'error'> = {
    state: 'connecting',
    stateSince: new Date().toISOString(),
    error: null,
  };
  private hello: Result<'hello'> | undefined;
  private link: { channel: Promise<Channel>; ending: AbortController } | undefined;
  private backOffMs = RECONNECT_MS.first;
  private retry: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    readonly pairing: Pairing,
    private readonly context: RemoteContext,
  ) {
    this.mirror = new Mirror(context.publish);
  }

  describe(): Host {
    const { name, label, kind, to, fingerprint, revision } = this.pairing;
    const { version = null, capabilities = [] } = this.hello ?? {};
    const destination = kind === 'nats' || kind === 'paired' ? to.replace(/\/\/[^/]*@/, '//') : to;
    return { name, label, link: kind, destination, ...this.status, fingerprint, revision, version, capabilities };
  }

  private show(error: SignalboxError | undefined): void {
    const state = error ? 'unreachable' : 'connected';
    if (this.closed || (state === this.status.state && error?.message === this.status.error?.message)) return;
    const stateSince = state === this.status.state ? this.status.stateSince : new Date().toISOString();
    this.status = { state, stateSince, error: error?.toJSON() ?? null };
    this.context.publish({ type: 'host', host: this.describe() });
    if (error) this.mirror.lose(stateSince);
  }

  /** The link; if there is none, it is tried now, whatever the back-off says. A failure means that nothing has left. */
  connect(): Promise<Channel> {
    if (this.closed) return Promise.reject(new SignalboxError('host-not-found', `${this.pairing.label} is no longer paired.`));
    if (this.link) return this.link.channel;
    clearTimeout(this.retry);
    const ending = new AbortController();
    const channel = this.context
      .open(ending)
      .then((opened) => this.introduce(opened))
      .catch((cause) => {
        throw this.lost(ending, asSignalboxError(cause));
      });
    this.link = { channel, ending };
    channel.then(
      async ({ closed }) => {
        const openedAt = Date.now();
        const why = await closed;
        if (Date.now() - openedAt > RECONNECT_MS.steady) this.backOffMs = RECONNECT_MS.first;
        this.lost(ending, why ?? new SignalboxError('host-unreachable', 'The link broke.'));
      },
      () => undefined,
    );
    return channel;
  }

  private lost(ending: AbortController, { code, message, hint }: SignalboxError): SignalboxError {
    const refused = code === 'host-changed' || code === 'host-not-ready' || code === 'unauthorized' || code === 'rate-limited';
    const again = `Run \`signalbox pair\` there, and \`signalbox host add ${this.pairing.name}\` here with its link.`;
    const error = new SignalboxError(
      'host-unreachable',
      `${this.pairing.label} is unreachable. ${message}`,
      code === 'unauthorized' ? again : hint,
    );
    ending.abort(error);
    this.link = undefined;
    this.show(error);
    this.onNotification('link-lost', {});
    if (this.closed) return error;
    // The jitter keeps a fleet from returning in step.
    const afterMs = refused ? RECONNECT_MS.refused : this.backOffMs * (0.75 + Math.random() / 2);
    this.retry = setTimeout(() => this.connect().catch(() => undefined), afterMs).unref();
    this.backOffMs = Math.min(2 * this.backOffMs, RECONNECT_MS.longest);
    return error;
  }

  /** Capabilities are read on every link, so an update of the host counts as soon as its daemon is back. */
  private async introduce(channel: Channel): Promise<Channel> {
    const signal = AbortSignal.timeout(INTRODUCTION_MS);
    channel.onNotification = (method, params) =>
      method === 'event'
        ? this.mirror.hear(params, (schema, value) => this.accept(schema, value))
        : this.onNotification(method, params);
    this.hello = await channel.call('hello', {}, (answer) => this.read('hello', answer), signal);
    const follow = (answer: Answer) => {
      const { sessions } = this.read('events.subscribe', answer);
      this.show(undefined);
      this.mirror.replace(sessions);
    };
    await channel.call('events.subscribe', {}, follow, signal);
    return channel;
  }

  private outdated(method: Method): SignalboxError {
    const what = method === 'history.delete' ? 'delete its conversations' : `use ${method}`;
    return new SignalboxError('host-outdated', `Update ${this.pairing.label} to ${what} from here.`);
  }

  private lacks(method: Method): boolean {
    return !this.hello?.capabilities.includes(capabilityOf(method));
  }

  /** Validates and stamps what the host sent. */
  accept<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
    const { data, error } = schema.safeParse(value);
    const { name, label, revision } = this.pairing;
    if (error) {
      const message = `${label} sent an answer that is not valid, at ${error.issues[0]?.path.join('.') || 'its top'}.`;
      throw new SignalboxError('bad-answer', message, 'The request may have been carried out. Update Signalbox on both hosts.');
    }
    const cannotDelete = this.lacks('history.delete') ? this.outdated('history.delete').toJSON() : undefined;
    return stamp(schema, data, { name, revision, cannotDelete });
  }

  private read<M extends Method>(method: M, answer: Answer): Result<M> {
    if (answer === 'lost')
      throw new SignalboxError(
        'link-lost',
        `The link to ${this.pairing.label} broke before it answered.`,
        'The request may have been carried out.',
      );
    if (!answer.error) return this.accept(methods[method].result, answer.result) as Result<M>;
    const { code, message, hint } = this.accept(errorData, answer.error.data);
    if (code === 'method-not-found') throw this.outdated(method);
    const { name, label } = this.pairing;
    throw new SignalboxError(code, message.includes(`@${name}`) ? message : `On ${label}: ${message}`, hint);
  }

  private async openChannel(): Promise<Channel> {
    let timer: NodeJS.Timeout | undefined;
    const channel = await new Promise<Channel>((resolve, reject) => {
      const late = () =>
        reject(new SignalboxError('host-unreachable', `${this.pairing.label} has not answered yet.`, 'Try again.'));
      timer = setTimeout(late, WAIT_FOR_LINK_MS);
      this.connect().then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    // It may be going down just now.
    return channel.isOpen ? channel : channel.closed.then(() => this.openChannel());
  }

  /** Asks once. */
  async ask<M extends Method>(method: M, params: object, signal?: AbortSignal): Promise<Result<M>> {
    const channel = await this.openChannel();
    if (this.lacks(method)) throw this.outdated(method);
    // Whoever gave up while the link was being opened must be able to count on that.
    if (signal?.aborted) throw new SignalboxError('host-unreachable', `${this.pairing.label} was not reached in time.`);
    return channel.call(method, params, (answer) => this.read(method, answer), signal);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.retry);
    this.link?.ending.abort(new SignalboxError('host-unreachable', 'It has been removed.'));
  }
}
