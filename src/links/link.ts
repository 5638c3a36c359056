// A link is a stream of bytes to another host's daemon. Each kind only carries bytes: who is at the other end, and
// whether it is still there, is settled on top, in the same way for all.
import type { Duplex } from 'node:stream';
import { SignalboxError } from '../protocol/errors.js';

/** Opens a link. Aborting `signal` gives up, or ends the link. It throws an error that tells the user what to do. */
export type Dial = (signal: AbortSignal) => Promise<Duplex>;

/** Takes a link that another host opened. `from` is what failed attempts are counted against. */
export type Accept = (stream: Duplex, from: string) => void;

export const cannotConnect = (why: string, hint: string | null = null) => new SignalboxError('host-unreachable', why, hint);

/** Three silent beats end a link: long enough for a phone's network to stall, short enough that nobody waits on a dead one. */
const HEARTBEAT = { everyMs: 3000, missed: 3 };

/** Both ends write an empty line now and then. Beats are counted, not timed, so that a stall of our own is not held against the other. */
export function keepAlive(stream: Duplex): void {
  let missed = 0;
  const timer = setInterval(() => {
    if (missed++ === HEARTBEAT.missed) stream.destroy(cannotConnect('It has fallen silent.'));
    else if (stream.writable) stream.write('\n');
  }, HEARTBEAT.everyMs).unref();
  stream.on('close', () => clearInterval(timer));
  stream.on('data', () => {
    missed = 0;
  });
}
