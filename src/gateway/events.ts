// Numbers changes, and sends them to subscribers.
import { SignalboxError } from '../protocol/errors.js';
import type { Change } from '../protocol/types.js';
import type { Connection } from './dispatch.js';

/** A subscriber this far behind is cut off rather than left to grow the daemon. It reconnects to a fresh snapshot. */
export const MAX_BACKLOG_BYTES = 8 * 1024 * 1024;

export class Events {
  private seq = 0;
  private readonly subscribers = new Set<(message: string) => void>();

  get hasSubscribers(): boolean {
    return this.subscribers.size > 0;
  }

  /** Returns the number of the last event before the subscription. */
  subscribe({ notify, signal }: Connection): number {
    if (!notify)
      throw new SignalboxError('unsupported', 'Events need a lasting link.', 'Use the Unix socket or the WebSocket /ws.');
    if (!signal.aborted && !this.subscribers.has(notify)) {
      this.subscribers.add(notify);
      signal.addEventListener('abort', () => this.subscribers.delete(notify));
    }
    return this.seq;
  }

  publish(change: Change): void {
    const message = JSON.stringify({ jsonrpc: '2.0', method: 'event', params: { seq: ++this.seq, ...change } });
    for (const notify of this.subscribers) notify(message);
  }
}
