// The Unix socket: one message a line, guarded by file permissions.
import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { lineSplitter } from '../protocol/lines.js';
import { MAX_MESSAGE_BYTES } from '../protocol/wire.js';
import { type Dispatch, tooLarge } from './dispatch.js';
import { MAX_BACKLOG_BYTES } from './events.js';

function serve(socket: Socket, dispatch: Dispatch): void {
  const gone = new AbortController();
  const write = (message: string | undefined) => message !== undefined && socket.writable && socket.write(`${message}\n`);
  const notify = (message: string) => void (socket.writableLength > MAX_BACKLOG_BYTES ? socket.destroy() : write(message));
  let unanswered = 0;
  // A script may close its half after its last request, and still read the answers.
  const endIfDone = () => socket.readableEnded && unanswered === 0 && socket.end();

  async function answer(line: Buffer): Promise<void> {
    unanswered++;
    write(await dispatch(line, { via: 'socket', signal: gone.signal, notify }));
    unanswered--;
    endIfDone();
  }

  const onLine = (line: Buffer) => void (line.some((byte) => byte > 32) && answer(line));
  const split = lineSplitter(onLine, { maxBytes: MAX_MESSAGE_BYTES, onOverflow: () => write(JSON.stringify(tooLarge())) });
  socket.on('data', split).on('end', () => {
    split(Buffer.from('\n'));
    // An empty write fails only if the other end has closed both halves.
    socket.write('');
    endIfDone();
  });
  socket.on('error', () => socket.destroy()).on('close', () => gone.abort());
}

/** The caller must hold the home's lock: a socket file that is there is taken to be stale. Returns the way to stop. */
export async function listenUnix(path: string, dispatch: Dispatch): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
    serve(socket, dispatch);
  });
  rmSync(path, { force: true });
  await once(server.listen(path), 'listening');
  chmodSync(path, 0o600);
  return () => {
    // The sockets stay open until the process ends, which is how `daemon stop` knows that it has.
    for (const socket of sockets) socket.pause();
    server.close();
  };
}
