import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { SignalboxError, systemCode } from '../protocol/errors.js';

/** Undefined if no daemon listens there. It is apart from socket.ts, whose types are public and must need none of Node's. */
export async function dial(path: string): Promise<Socket | undefined> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED'].includes(systemCode(error) ?? '')) return undefined;
    throw new SignalboxError(
      'daemon-unavailable',
      `Cannot reach the daemon: ${(error as Error).message}.`,
      'Check SIGNALBOX_HOME.',
    );
  }
}

/** Returns once the daemon at this socket, which `stop` asks to stop, has ended: only then does a silent connection close. */
export async function seeOff(path: string, stop: () => Promise<unknown>): Promise<void> {
  const witness = await dial(path);
  const ended = witness && once(witness.resume(), 'close').catch(() => undefined);
  await stop();
  await ended;
}
