// Turns one call into one run of a handler, here or on the host that it names. Handlers never see a key as it was typed:
// every parameter that names a session is resolved here, for every method, and sessions can be found only by a resolved key.
import { SignalboxError } from '../protocol/errors.js';
import { agreed, parseAgentId, parseHost, resolveTarget, type SessionKey, splitRef } from '../protocol/keys.js';
import { type Caller, type Method, methods, type Params, type Result } from '../protocol/methods.js';
import type { Permission } from '../protocol/schema.js';
import { closest } from '../protocol/text.js';
import type { Connection, Route } from '../protocol/wire.js';

/** The first of these that a request has decides the agent, and is the one that `ifId` is about; the others belong to that agent. */
export const KEY_PARAMS = ['parentKey', 'key', 'newKey'] as const;

export type Resolved<M extends Method> = {
  [P in keyof Params<M> as Exclude<P, 'host' | 'caller' | 'ifId'>]: P extends (typeof KEY_PARAMS)[number]
    ? SessionKey
    : Params<M>[P];
};

export type Handlers = {
  [M in Method]: (params: Resolved<M>, call: { caller: Caller; connection: Connection }) => Result<M> | Promise<Result<M>>;
};

/** The handlers of one table of methods. */
export type HandlersOf<Table> = Pick<Handlers, keyof Table & Method>;

export type Call = (method: string, params: unknown, connection: Connection) => Promise<unknown>;

type Parsed = Partial<Record<(typeof KEY_PARAMS)[number] | 'agentId' | 'host' | 'ref' | 'ifId', string>> & { caller?: Caller };

/** Far above any real call. Validating costs a kilobyte for each wrong value, and a message has room for 16 million. */
const MAX_VALUES = 20_000;

function isCrowded(params: unknown): boolean {
  const values = [params];
  for (const value of values) {
    const inner = Array.isArray(value) ? value : typeof value === 'object' ? Object.values(value ?? {}) : [];
    if (values.length + inner.length > MAX_VALUES) return true;
    values.push(...inner);
  }
  return false;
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
  if (isCrowded(params))
    throw new SignalboxError('invalid-params', `${method}: it has over ${MAX_VALUES} values.`, 'Send less at once.');
  const parsed = methods[method as Method].params.safeParse(params ?? {});
  if (parsed.success) return parsed.data as Parsed;
  const issues = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.') || 'params'}: ${message}`);
  throw new SignalboxError('invalid-params', `${method}: ${issues.join('; ')}.`, 'See docs/protocol.md.');
}

/** Takes the host out of a request, wherever it stands. What came over a link is for this host, whatever it says. */
function resolveParams({ host: named, caller: _, ...given }: Parsed, overLink: boolean) {
  const params: Record<string, unknown> = given;
  const keys: Record<string, SessionKey> = {};
  const ref = given.ref === undefined ? undefined : splitRef(given.ref);
  let host = overLink ? undefined : agreed('host', ref?.host, named === undefined ? undefined : parseHost(named));
  let agentId = given.agentId === undefined ? undefined : parseAgentId(given.agentId);
  if (ref) params.ref = ref.ref;
  if (agentId) params.agentId = agentId;
  for (const name of KEY_PARAMS) {
    const key = overLink ? given[name]?.split('@')[0] : given[name];
    if (key === undefined) continue;
    const target = resolveTarget({ key, agentId, host });
    keys[name] = Object.keys(keys).length ? target.key : { ...target.key, ifId: given.ifId };
    [agentId, host] = [target.key.agentId, target.host];
    params[name] = `agent:${agentId}:${keys[name].name}`;
  }
  return { params, keys, host, revision: ref?.revision };
}

/** `permit` throws if the caller may not do that. It runs before `route`, since only this host knows who the caller is. */
export function createCall(handlers: Handlers, permit: (caller: Caller, to: Permission) => void, route: Route): Call {
  return async (name, given, connection) => {
    const parsed = parseParams(name, given);
    const method = name as Method;
    const caller = (connection.via === 'socket' && parsed.caller) || {};
    const { needs } = methods[method];
    if (needs) permit(caller, needs);
    const { keys, ...request } = resolveParams(parsed, connection.via === 'link');
    const handler = handlers[method] as (params: object, call: object) => unknown;
    const here = async ({ ifId: _, ...params }: Parsed) => handler({ ...params, ...keys }, { caller, connection });
    return connection.via === 'link' ? here(request.params) : route({ method, ...request, connection, here });
  };
}
