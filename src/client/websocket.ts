// The link to a daemon's port.
import { SignalboxError } from '../protocol/errors.js';
import { SUBPROTOCOL, TOKEN_SUBPROTOCOL } from '../protocol/wire.js';
import { Client } from './client.js';

export interface RemoteOptions {
  /** As `signalbox daemon status` prints it. */
  url: string;
  token: string;
}

/** What browsers and the `ws` package have in common. */
export type WebSocketClass = new (
  url: string,
  protocols: string[],
) => {
  addEventListener(type: 'open' | 'message' | 'close' | 'error', listener: (event: { data?: unknown }) => void): void;
  send(message: string): void;
  close(): void;
};

export function remoteClient({ url, token }: RemoteOptions, WebSocket: WebSocketClass): Client {
  return new Client(
    ({ onMessage, onClose }) =>
      new Promise((resolve, reject) => {
        const socket = new WebSocket(`${url.replace(/^http/, 'ws').replace(/\/$/, '')}/ws`, [
          SUBPROTOCOL,
          TOKEN_SUBPROTOCOL + token.trim(),
        ]);
        socket.addEventListener('error', () => {
          reject(new SignalboxError('daemon-unavailable', `Cannot connect to ${url}.`, 'Check the address and the token.'));
        });
        socket.addEventListener('open', () => {
          socket.addEventListener('message', ({ data }) => onMessage(String(data)));
          socket.addEventListener('close', onClose);
          resolve(socket);
        });
      }),
  );
}
