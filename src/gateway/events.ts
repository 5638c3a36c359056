// Numbers changes, and sends them to subscribers.
import { SignalboxError } from '../protocol/errors.js';
import type { Change } from '../protocol/types.js';
import { type Connection, notification } from '../protocol/wire.js';

/** A subscriber this far behind is cut off rather than left to grow the daemon. It reconnects to a fresh snapshot. */
export const MAX_BACKLOG_BYTES = 8 * 1024 * 1024;

class Feed {
  seq = 0;
  readonly subscribers = new Set<(message: string) => void>();

  send(change: Change): void {
    const message = notification('event', { seq: ++this.seq, ...change });
    for (const notify of this.subscribers) notify(message);
  }
}

export class Events {
  private readonly ofEveryHost = new Feed();
  /** All that another host hears, so that two hosts that are paired both ways echo nothing. */
  private readonly ofThisHost = new Feed();
  private readonly observers = new Set<(change: Change) => void>();

  get hasSubscribers(): boolean {
    return this.ofEveryHost.subscribers.size + this.ofThisHost.subscribers.size + this.observers.size > 0;
  }

  /** Returns the number of the last event before the subscription. */
  subscribe({ notify, signal, via }: Connection): number {
    if (!notify)
      throw new SignalboxError('unsupported', 'Events need a lasting link.', 'Use the Unix socket or the WebSocket /ws.');
    const { subscribers, seq } = via === 'link' ? this.ofThisHost : this.ofEveryHost;
    if (!signal.aborted && !subscribers.has(notify)) {
      subscribers.add(notify);
      signal.addEventListener('abort', () => subscribers.delete(notify));
    }
    return seq;
  }

  /** For the daemon's own parts: the changes on every host. Returns the way to stop. */
  observe(observer: (change: Change) => void): () => void {
    this.observers.add(observer);
    return () => this.observers.delete(observer);
  }

  /** A change on this host. */
  publish(change: Change): void {
    this.ofThisHost.send(change);
    this.relay(change);
  }

  /** A change on, or to, another host. */
  relay(change: Change): void {
    this.ofEveryHost.send(change);
    for (const observer of this.observers) observer(change);
  }
}
