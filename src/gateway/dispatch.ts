// JSON-RPC 2.0: one message in, one call, one answer out.
import { asSignalboxError, type ErrorCode, SignalboxError } from '../protocol/errors.js';
import type { Connection, RequestId, Response } from '../protocol/wire.js';
import type { Call } from './calls.js';

const RPC_CODES: Partial<Record<ErrorCode, number>> = {
  'parse-error': -32700,
  'invalid-request': -32600,
  'message-too-large': -32600,
  'method-not-found': -32601,
  'invalid-params': -32602,
  internal: -32603,
};

export const failure = (id: RequestId, error: SignalboxError): Response => ({
  jsonrpc: '2.0',
  id,
  error: { code: RPC_CODES[error.code] ?? -32000, message: error.message, data: error.toJSON() },
});

export const tooLarge = () =>
  failure(null, new SignalboxError('message-too-large', 'The message is over 32 MB.', 'Send less at once.'));

export function parseMessage(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    // The parser's own message would quote the text, which may be a prompt.
    throw new SignalboxError('parse-error', `The message is not ${error instanceof SyntaxError ? 'JSON' : 'valid UTF-8'}.`);
  }
}

/** Resolves to the answer, or to undefined for a notification. It never rejects. */
export type Dispatch = (message: Uint8Array, connection: Connection) => Promise<string | undefined>;

export function createDispatch(call: Call, onError: (error: unknown) => void): Dispatch {
  return async (bytes, connection) => {
    let id: RequestId | undefined = null;
    try {
      const request: { jsonrpc?: unknown; id?: unknown; method?: unknown; params?: unknown } = Object(parseMessage(bytes));
      if (typeof request.id === 'string' || typeof request.id === 'number') id = request.id;
      if (request.jsonrpc !== '2.0' || typeof request.method !== 'string' || (request.id ?? id) !== id) {
        const hint = 'Send one object with "jsonrpc": "2.0", a "method" and an "id". Batches are not taken.';
        throw new SignalboxError('invalid-request', 'The message is not a JSON-RPC 2.0 request.', hint);
      }
      if (request.id === undefined) id = undefined;
      const result = await call(request.method, request.params, connection);
      return id === undefined ? undefined : JSON.stringify({ jsonrpc: '2.0', id, result });
    } catch (error) {
      if (!(error instanceof SignalboxError)) onError(error);
      return id === undefined ? undefined : JSON.stringify(failure(id, asSignalboxError(error)));
    }
  };
}
