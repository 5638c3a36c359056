// The package's export for browsers.
import type { Client } from './client.js';
import { type RemoteOptions, remoteClient, type WebSocketClass } from './websocket.js';

export * from './exports.js';

declare const WebSocket: WebSocketClass;

export const connect = (options: RemoteOptions): Promise<Client> => remoteClient(options, WebSocket).open();
