// The package's export for Node.js.
import type { Client } from './client.js';
import { type LocalOptions, localClient } from './socket.js';
import { type RemoteOptions, remoteClient, type WebSocketClass } from './websocket.js';

export * from './exports.js';
export type { LocalOptions };

/** Connects to this machine's daemon, starting it if need be, or with `url` and `token` to a daemon's port. */
export async function connect(options: LocalOptions | RemoteOptions = {}): Promise<Client> {
  if (!('url' in options)) return localClient(options).open();
  return remoteClient(options, (await import('ws')).WebSocket as WebSocketClass).open();
}
