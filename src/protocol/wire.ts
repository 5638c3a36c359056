// JSON-RPC framing, and the shape of a call, that both ends of a link share.
import type { ErrorData } from './errors.js';
import type { Method } from './methods.js';

/** Room for the largest prompt and 20 MB of images in base64. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
/** Of one send's images together. */
export const MAX_IMAGE_BYTES = 20e6;
export const SUBPROTOCOL = 'signalbox';
/** A browser cannot set headers on a WebSocket, so the token rides as a second subprotocol. */
export const TOKEN_SUBPROTOCOL = 'signalbox.token.';

export type RequestId = string | number | null;

export type Response = { jsonrpc: '2.0'; id: RequestId } & (
  | { result: unknown }
  | { error: { code: number; message: string; data: ErrorData } }
);

export const notification = (method: string, params: object) => JSON.stringify({ jsonrpc: '2.0', method, params });

export interface Connection {
  /** `socket`: this user, on this machine. `port`: whoever holds a token. `link`: another host's daemon. */
  via: 'socket' | 'port' | 'link';
  /** The paired browser or host. */
  deviceId?: string | undefined;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
  /** Absent on a connection that can only answer. */
  notify?: ((message: string) => void) | undefined;
}

/** A valid call, with no host left in its parameters. */
export interface Request {
  method: Method;
  params: Record<string, unknown>;
  /** Undefined if the call names neither a host nor a session. */
  host: string | undefined;
  /** The pairing that its `ref` was listed under. */
  revision: string | undefined;
  connection: Connection;
  /** Runs it on this host. */
  here(params: object): Promise<unknown>;
}

export type Route = (request: Request) => Promise<unknown>;
