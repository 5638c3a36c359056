// A link through a host's port, or through the user's proxy in front of it.
import { once } from 'node:events';
import { Duplex } from 'node:stream';
import { WebSocket } from 'ws';
import { cannotConnect, type Dial } from './link.js';

export { WebSocketServer } from 'ws';

/** Small, so that a stranger cannot make us hold much, and a long message shows signs of life as it comes. */
export const MAX_FRAME_BYTES = 16_384;

/** Unlike the library's own stream it ends at once: a close handshake would wait for a peer that may be gone. */
export function streamOf(socket: WebSocket): Duplex {
  const stream = new Duplex({
    read: () => socket.resume(),
    write(bytes: Buffer, _encoding, written) {
      let at = 0;
      for (; bytes.length - at > MAX_FRAME_BYTES; at += MAX_FRAME_BYTES) socket.send(bytes.subarray(at, at + MAX_FRAME_BYTES));
      socket.send(bytes.subarray(at), written);
    },
    destroy(error, destroyed) {
      socket.terminate();
      destroyed(error);
    },
  });
  socket.on('message', (bytes) => stream.push(bytes) || socket.pause());
  socket.on('error', () => stream.destroy()).on('close', () => stream.destroy());
  return stream;
}

export const webSocketDial =
  (url: string): Dial =>
  async (signal) => {
    // The outer certificate may be the host's own or a proxy's. The one that counts is pinned inside the stream.
    const options = { rejectUnauthorized: false, perMessageDeflate: false, maxPayload: MAX_FRAME_BYTES };
    const socket = new WebSocket(`${url.replace(/^http/, 'ws').replace(/\/$/, '')}/link`, options);
    signal.addEventListener('abort', () => socket.terminate());
    await once(socket, 'open').catch((error) => {
      throw cannotConnect(`${url}: ${error.message || error.code}.`, 'Check that its daemon runs, and listens there.');
    });
    return streamOf(socket);
  };
