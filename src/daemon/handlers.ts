// What each method of the table does.
import type { Delivery } from '../delivery/delivery.js';
import type { Handlers } from '../gateway/calls.js';
import type { Events } from '../gateway/events.js';
import type { History } from '../history/history.js';
import type { Hosts } from '../hosts/hosts.js';
import { SignalboxError } from '../protocol/errors.js';
import type { SessionKey } from '../protocol/keys.js';
import type { hostMethods } from '../protocol/methods/hosts.js';
import type { pushMethods } from '../protocol/methods/push.js';
import type { terminalMethods } from '../protocol/methods/terminal.js';
import type { viewMethods } from '../protocol/methods/views.js';
import { type Ask, type Caller, methods } from '../protocol/methods.js';
import type { DaemonStatus, Session as SessionData } from '../protocol/types.js';
import { capabilityOf, VERSION } from '../protocol/version.js';
import { conversationsOf } from '../sessions/lineage.js';
import type { Session } from '../sessions/session.js';
import type { Sessions } from '../sessions/sessions.js';
import { roleHash } from '../sessions/settings.js';
import { messagesOf } from '../sessions/transcripts.js';
import { defaultTool } from '../tools/index.js';
import type { Env } from '../tools/tool.js';
import type { Automation } from './automation.js';
import type { LiveConfig } from './config.js';
import { worktreeHandlers } from './worktrees.js';

export interface Parts {
  hostId: string;
  env: Env;
  config: LiveConfig;
  sessions: Sessions;
  delivery: Delivery;
  history: History;
  events: Events;
  hosts: Hosts;
  ask: Ask;
  describe(session: Session): SessionData;
  status(): DaemonStatus;
  stop(): void;
}

export function createHandlers({
  hostId,
  env,
  config,
  sessions,
  delivery,
  history,
  events,
  hosts,
  describe,
  status,
  stop,
}: Parts): Omit<
  Handlers,
  | keyof typeof hostMethods
  | keyof typeof terminalMethods
  | keyof typeof pushMethods
  | keyof typeof viewMethods
  | keyof Automation['handlers']
> {
  /** Acts on one session, and answers with how it stands afterwards. */
  async function after(key: SessionKey, act?: (session: Session) => unknown): Promise<SessionData> {
    const session = sessions.find(key);
    await act?.(session);
    await session.look();
    return describe(session);
  }

  /** History also reads the stores that a local caller's environment names. */
  function historyFor(caller: Caller): History {
    history.learn(caller.env);
    return history;
  }

  const list = (agentId?: string) =>
    sessions
      .all()
      .filter(({ record }) => agentId === undefined || record.agentId === agentId)
      .map(describe);

  return {
    hello: () => ({ hostId, version: VERSION, capabilities: Object.keys(methods).map(capabilityOf) }),
    'daemon.status': status,
    'daemon.stop': () => {
      setImmediate(stop);
      return status();
    },
    'daemon.check': async ({ probe: tool }, { connection }) =>
      tool ? (await import('./probe.js')).probe(tool, env, connection.signal) : (await import('./doctor.js')).checkMachine(env),
    'agents.list': (_params, { caller }) => {
      const { config: inForce, error } = config.current;
      return [...inForce.agents].map(([id, agent]) => ({
        id,
        tool: agent.tool ?? defaultTool({ ...(caller.env ?? env), ...agent.env })?.name ?? null,
        model: agent.model ?? null,
        roleHash: roleHash(agent.role),
        cwd: agent.cwd ?? null,
        sessions: sessions.all().filter(({ record }) => record.agentId === id).length,
        configError: error?.message ?? null,
      }));
    },

    'sessions.create': async ({ key, parentKey, ref, agentId: _, ...flags }, { caller }) => {
      if (parentKey && ref) throw new SignalboxError('invalid-params', 'sessions.create takes a parentKey or a ref, not both.');
      if (parentKey) return describe(await sessions.fork(sessions.find(parentKey), key, flags, caller));
      if (!key) throw new SignalboxError('invalid-params', 'sessions.create needs a key, or a parentKey to fork.');
      // It then joins or relaunches that session, and makes no other.
      if (key.ifId) sessions.find(key);
      if (ref) return describe(await sessions.resume(key, await historyFor(caller).find(ref), flags, caller));
      return describe(await sessions.create(key, flags, caller));
    },
    ...worktreeHandlers(sessions),
    'sessions.list': ({ agentId }) => list(agentId),
    'sessions.survey': ({ agentId }) => ({ sessions: list(agentId), hostErrors: [] }),
    'sessions.get': ({ key }) => after(key),
    'sessions.explain': async ({ key }) => {
      const session = sessions.find(key);
      const { evidence, typing } = await session.look();
      return {
        session: describe(session),
        obstacle: delivery.obstacle(session),
        evidence: typing ? [...evidence, { source: 'keyboard', says: 'someone is typing' }] : evidence,
        conversations: conversationsOf(session.record.lineage),
      };
    },
    'sessions.patch': ({ key, label, newKey }) => after(key, (session) => sessions.patch(session, label, newKey)),
    'sessions.restart': ({ key, model }) => after(key, (session) => sessions.restart(session, model)),
    'sessions.reset': ({ key }) => after(key, (session) => sessions.reset(session)),
    'sessions.stop': ({ key }) => after(key, (session) => sessions.stop(session)),
    'sessions.delete': ({ key, deleteTranscript = false }) => sessions.delete(sessions.find(key), deleteTranscript),

    'chat.send': ({ key, ...request }, { connection }) => delivery.send(key, request, connection.signal),
    'chat.wait': async ({ key, sendId, timeoutMs }, { caller, connection: { signal } }) => {
      const session = sessions.find(key);
      if (caller.session === session.id) {
        const message = `${session.address} cannot wait on itself: its turn would not end while it waits.`;
        throw new SignalboxError('self-wait', message, 'Send without waiting, and the prompt arrives after this turn.');
      }
      await delivery.wait(session, sendId, { timeoutMs, signal });
      return { session: describe(session), receipt: sendId === undefined ? null : delivery.receipt(sendId) };
    },
    'chat.receipt': ({ id }) => delivery.receipt(id),
    'chat.receipts': ({ key, limit = -1 }) => delivery.receipts(sessions.find(key), limit),
    'chat.cancel': ({ id }) => delivery.cancel(id),
    'chat.interrupt': ({ key, keepQueue = false }) => after(key, (session) => delivery.interrupt(session, keepQueue)),
    'chat.history': async ({ key, all = false, limit }) => {
      const session = sessions.find(key);
      await session.look();
      return messagesOf(session, all, limit);
    },
    'history.index': ({ timeoutMs }, { caller }) => historyFor(caller).index(timeoutMs),
    'history.list': (query, { caller }) => historyFor(caller).list(query),
    'history.search': (query, { caller }) => historyFor(caller).search(query),
    'history.usage': (query, { caller }) => historyFor(caller).usage(query),
    'history.get': ({ ref, cursor }, { caller }) => historyFor(caller).get(ref, cursor),
    'history.delete': ({ ref }, { caller }) => historyFor(caller).delete(ref),
    'terminal.peek': async ({ key }) => {
      const session = sessions.find(key);
      await session.look();
      const text = session.driver ? session.screenText : (session.record.ended?.lastLines?.join('\n') ?? '');
      return { address: session.address, lines: text.trimEnd() ? text.trimEnd().split('\n') : [] };
    },
    'events.subscribe': (_params, { connection }) => {
      const others = connection.via === 'link' ? [] : hosts.all();
      return {
        seq: events.subscribe(connection),
        sessions: [...list(), ...others.flatMap(({ mirror }) => mirror.sessions)],
        hosts: others.map((remote) => remote.describe()),
      };
    },
  };
}
