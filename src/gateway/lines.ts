// One message a line, on the Unix socket or on a link.
import type { Duplex } from 'node:stream';
import { lineSplitter } from '../protocol/lines.js';
import { type Connection, MAX_MESSAGE_BYTES } from '../protocol/wire.js';
import { type Dispatch, tooLarge } from './dispatch.js';
import { MAX_BACKLOG_BYTES } from './events.js';

/** Returns a signal that aborts when the stream has closed. */
export function serveLines(socket: Duplex, dispatch: Dispatch, who: Pick<Connection, 'via' | 'deviceId'>): AbortSignal {
  const gone = new AbortController();
  const write = (message: string | undefined) => message !== undefined && socket.writable && socket.write(`${message}\n`);
  const notify = (message: string) => void (socket.writableLength > MAX_BACKLOG_BYTES ? socket.destroy() : write(message));
  const connection = { ...who, signal: gone.signal, notify };
  let unanswered = 0;
  // A script may close its half after its last request, and still read the answers.
  const endIfDone = () => socket.readableEnded && unanswered === 0 && socket.end();

  async function answer(line: Buffer): Promise<void> {
    unanswered++;
    write(await dispatch(line, connection));
    unanswered--;
    endIfDone();
  }

  const onLine = (line: Buffer) => void (!socket.destroyed && line.some((byte) => byte > 32) && answer(line));
  const split = lineSplitter(onLine, { maxBytes: MAX_MESSAGE_BYTES, onOverflow: () => write(JSON.stringify(tooLarge())) });
  socket.on('data', split).on('end', () => {
    split(Buffer.from('\n'));
    // An empty write fails only if the other end has closed both halves.
    if (socket.writable) socket.write('');
    endIfDone();
  });
  socket.on('error', () => socket.destroy()).on('close', () => gone.abort());
  return gone.signal;
}
