// JSON-RPC framing that both ends of a link share.
import type { ErrorData } from './errors.js';

/** Room for the largest prompt and 20 MB of images in base64. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const SUBPROTOCOL = 'signalbox';
/** A browser cannot set headers on a WebSocket, so the token rides as a second subprotocol. */
export const TOKEN_SUBPROTOCOL = 'signalbox.token.';

export type RequestId = string | number | null;

export type Response = { jsonrpc: '2.0'; id: RequestId } & (
  | { result: unknown }
  | { error: { code: number; message: string; data: ErrorData } }
);
