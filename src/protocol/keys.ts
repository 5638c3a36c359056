// The one place where what a user typed becomes a session's name. Pure, and shared by every client and the daemon.
import { SignalboxError } from './errors.js';

export const MAIN_AGENT = 'main';
export const LOCAL_HOST = 'local';
const GLOBAL = 'global';
/** Long enough for a branch name, short enough for a table. */
const MAX_NAME_LENGTH = 128;

/** How a request names a session. */
export interface Target {
  key: string;
  agentId?: string;
  host?: string;
}

declare const resolved: unique symbol;
/** A session's full name on its host. Only `resolveTarget` makes one, and sessions are found by nothing else. */
export interface SessionKey {
  readonly agentId: string;
  readonly name: string;
  /** If set, no session but the one with this id is found by it. */
  readonly ifId?: string | undefined;
  readonly [resolved]: true;
}

const tidy = (text: string) => text.normalize('NFC').trim();

function invalid(what: string, typed: string, why: string): never {
  const hint = 'A key is NAME, global or agent:AGENT:NAME, and may end in @HOST.';
  throw new SignalboxError('invalid-key', `The ${what} ${JSON.stringify(typed.slice(0, 200))} ${why}.`, hint);
}

/** The shape of an agent's id and of a host's name. */
export const isIdentifier = (text: string) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,63}$/u.test(text);

export function parseAgentId(typed: string): string {
  const id = tidy(typed.toLowerCase());
  if (isIdentifier(id)) return id;
  return invalid('agent id', typed, 'must be 1 to 64 letters, digits, "_", "-" or "."');
}

/** Host names ignore letter case. */
export const parseHost = (typed: string) => tidy(typed.toLowerCase());

/** A ref is its owner's own name for a conversation, then `@HOST`, and for another host `/REVISION`. */
export function splitRef(typed: string): { ref: string; host: string | undefined; revision: string | undefined } {
  const [, ref = typed.trim(), host, revision] = /^(.*)@([^@:/]*)(?:\/([^@:/]*))?$/s.exec(typed.trim()) ?? [];
  return { ref, host: host === undefined ? undefined : parseHost(host), revision };
}

function parseKey(typed: string): { agentId: string | undefined; name: string; host: string | undefined } {
  const [key = '', host, ...extra] = typed.split('@').map(tidy);
  if (host === '' || extra.length) invalid('key', typed, 'may hold "@" only once, before a host');
  const scoped = /^agent\s*:(?:([^:]*):(.*))?/is.exec(key);
  if (scoped && scoped[1] === undefined) invalid('key', typed, 'names an agent but no session');
  const name = tidy(scoped?.[2] ?? key);
  if (!name) invalid('key', typed, 'has no name');
  if (/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(name)) invalid('key', typed, 'holds a control character');
  if ([...name].length > MAX_NAME_LENGTH) invalid('key', typed, `has a name of over ${MAX_NAME_LENGTH} characters`);
  return {
    agentId: scoped?.[1] === undefined ? undefined : parseAgentId(scoped[1]),
    name: name.toLowerCase() === GLOBAL ? GLOBAL : name,
    host: host && parseHost(host),
  };
}

/** The target that a client sends for a typed key. An explicit key beats the standing selection. */
export function resolveKey(key: string, selectedAgent?: string | null): Target {
  const { agentId: named, name, host } = parseKey(key);
  const agentId = named ?? (selectedAgent?.trim() ? parseAgentId(selectedAgent) : undefined);
  const where = host === undefined ? {} : { host };
  if (agentId === undefined) return { key: name, ...where };
  return name === GLOBAL ? { key: GLOBAL, agentId, ...where } : { key: keyOf({ agentId, name }), ...where };
}

export function agreed(what: string, inKey: string | undefined, beside: string | undefined): string | undefined {
  if (inKey === undefined || beside === undefined || inKey === beside) return inKey ?? beside;
  const message = `That belongs to ${what} "${inKey}", but the request is for ${what} "${beside}".`;
  throw new SignalboxError('key-conflict', message, `Name the ${what} once.`);
}

/** The session that a request means. A request that names two agents or two hosts means none. */
export function resolveTarget(target: { key: string; agentId?: string | undefined; host?: string | undefined }): {
  key: SessionKey;
  host: string;
} {
  const { agentId, name, host } = parseKey(target.key);
  const selected = target.agentId === undefined ? undefined : parseAgentId(target.agentId);
  return {
    key: { agentId: agreed('agent', agentId, selected) ?? MAIN_AGENT, name } as SessionKey,
    host: agreed('host', host, target.host === undefined ? undefined : parseHost(target.host)) ?? LOCAL_HOST,
  };
}

type Named = { agentId: string; name: string };

export const keyOf = ({ agentId, name }: Named) => (name === GLOBAL ? GLOBAL : `agent:${agentId}:${name}`);
export const addressOf = ({ agentId, name }: Named, host = LOCAL_HOST) => `agent:${agentId}:${name}@${host}`;
