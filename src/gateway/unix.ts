// A Unix socket, guarded by file permissions.
import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';

/** The caller must hold the home's lock: a socket file that is there is taken to be stale. Returns the way to stop. */
export async function listenUnix(path: string, serve: (socket: Socket) => void): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
    serve(socket);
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
