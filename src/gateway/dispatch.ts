// Turns one JSON-RPC message into one call of a handler. Handlers never see a key as it was typed: every parameter
// that names a session is resolved here, for every method, and sessions can be found only by a resolved key.
import { asSignalboxError, type ErrorCode, SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST, parseAgentId, resolveTarget, type SessionKey } from '../protocol/keys.js';
import { type Caller, type Method, methods, type Params, type Result } from '../protocol/methods.js';
import { closest } from '../protocol/text.js';
import type { RequestId, Response } from '../protocol/wire.js';

/** The first of these that a request has decides the agent; the others belong to that agent. */
export const KEY_PARAMS = ['parentKey', 'key', 'newKey'] as const;

export type Resolved<M extends Method> = {
  [P in keyof Params<M> as Exclude<P, 'host' | 'caller'>]: P extends (typeof KEY_PARAMS)[number] ? SessionKey : Params<M>[P];
};

export interface Connection {
  /** On the Unix socket: the caller is this user, on this machine. */
  local: boolean;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
  /** Absent on a link that can only answer. */
  notify?: ((message: string) => void) | undefined;
}

export type Handlers = {
  [M in Method]: (params: Resolved<M>, call: { caller: Caller; connection: Connection }) => Result<M> | Promise<Result<M>>;
};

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

type Parsed = Partial<Record<(typeof KEY_PARAMS)[number] | 'agentId' | 'host', string>> & { caller?: Caller };

function resolveParams({ host, caller: _, ...params }: Parsed): object {
  const resolved: Record<string, unknown> = params;
  let agentId = params.agentId === undefined ? undefined : parseAgentId(params.agentId);
  for (const name of KEY_PARAMS) {
    const key = params[name];
    if (key === undefined) continue;
    const target = resolveTarget({ key, agentId, host });
    [resolved[name], agentId, host] = [target.key, target.key.agentId, target.host];
  }
  if (host !== undefined && host !== LOCAL_HOST) {
    throw new SignalboxError('host-not-found', `There is no host "${host}".`, `This machine is "${LOCAL_HOST}".`);
  }
  return { ...resolved, agentId };
}

function parseParams(method: string, params: unknown): Parsed {
  if (!Object.hasOwn(methods, method)) {
    const meant = closest(method.slice(0, 100), Object.keys(methods));
    throw new SignalboxError(
      'method-not-found',
      `There is no method "${method.slice(0, 100)}".`,
      meant && `Did you mean ${meant}?`,
    );
  }
  const parsed = methods[method as Method].params.safeParse(params ?? {});
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.') || 'params'}: ${message}`);
  throw new SignalboxError('invalid-params', `${method}: ${issues.join('; ')}.`, 'See docs/protocol.md.');
}

function parseMessage(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    // The parser's own message would quote the text, which may be a prompt.
    throw new SignalboxError('parse-error', `The message is not ${error instanceof SyntaxError ? 'JSON' : 'valid UTF-8'}.`);
  }
}

/** Resolves to the answer, or to undefined for a notification. It never rejects. */
export type Dispatch = (message: Uint8Array, connection: Connection) => Promise<string | undefined>;

export function createDispatch(handlers: Handlers, onError: (error: unknown) => void): Dispatch {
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
      const params = parseParams(request.method, request.params);
      const handler = handlers[request.method as Method] as (params: object, call: object) => unknown;
      const result = await handler(resolveParams(params), { caller: (connection.local && params.caller) || {}, connection });
      return id === undefined ? undefined : JSON.stringify({ jsonrpc: '2.0', id, result });
    } catch (error) {
      if (!(error instanceof SignalboxError)) onError(error);
      return id === undefined ? undefined : JSON.stringify(failure(id, asSignalboxError(error)));
    }
  };
}
