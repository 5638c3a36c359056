// The one place where the parts are wired together.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Delivery } from '../delivery/delivery.js';
import { SENDS_SCHEMA, Sends } from '../delivery/sends.js';
import { type Call, createCall, type Handlers } from '../gateway/calls.js';
import { DEVICES_SCHEMA } from '../gateway/devices.js';
import { createDispatch } from '../gateway/dispatch.js';
import { Events } from '../gateway/events.js';
import { serveLines } from '../gateway/lines.js';
import { listenUnix } from '../gateway/unix.js';
import { History } from '../history/history.js';
import { HOSTS_SCHEMA } from '../hosts/pairings.js';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import type { Home } from '../protocol/home.js';
import type { Ask } from '../protocol/methods.js';
import type { DaemonStatus, Session as SessionData } from '../protocol/types.js';
import { VERSION } from '../protocol/version.js';
import { describeSession } from '../sessions/describe.js';
import { Records, SESSIONS_SCHEMA } from '../sessions/records.js';
import type { Session } from '../sessions/session.js';
import { Sessions } from '../sessions/sessions.js';
import { resolveFolder } from '../sessions/settings.js';
import { forgetScreens, useOf } from '../sessions/transcripts.js';
import { openStore, type Store, tryLock } from '../store/store.js';
import { Tmux } from '../terminal/tmux.js';
import { storesOf } from '../tools/index.js';
import type { Env } from '../tools/tool.js';
import { WORKTREES_SCHEMA } from '../worktrees/records.js';
import { AUTOMATION_SCHEMA, createAutomation } from './automation.js';
import { LiveConfig } from './config.js';
import { createHandlers } from './handlers.js';
import { type Log, openLog } from './log.js';
import { createNetwork } from './network.js';
import { NOTIFICATIONS_SCHEMA, startNotifications } from './notifications.js';
import { permitter } from './permissions.js';
import { remembered } from './secrets.js';
import { terminalHandlers } from './terminal.js';
import { viewHandlers } from './views.js';

/** The format of state.db is the length of this list. A released entry never changes: add one. */
export const MIGRATIONS = [
  SESSIONS_SCHEMA + SENDS_SCHEMA,
  DEVICES_SCHEMA + HOSTS_SCHEMA,
  NOTIFICATIONS_SCHEMA,
  AUTOMATION_SCHEMA,
  WORKTREES_SCHEMA,
];

export interface Daemon {
  status: DaemonStatus;
  log: Log;
  stop(): void;
  stopped: Promise<void>;
}

function assemble(home: Home, env: Env, config: LiveConfig, store: Store, log: Log, onError: (error: unknown) => void, ask: Ask) {
  const events = new Events();
  const tmux = new Tmux(home.tmuxSocket, {
    configFile: join(home.dir, 'tmux.conf'),
    pidFile: join(home.dir, 'tmux-client.pid'),
    path: env.PATH,
    onError,
  });
  const describe = (session: Session): SessionData => ({
    ...describeSession(session, home.tmuxSocket),
    ...delivery.summary(session),
    ...automation.summary(session),
  });

  const published = new WeakMap<Session, string>();
  function publish(session: Session): void {
    if (!events.hasSubscribers || !sessions.withId(session.id)) return void published.delete(session);
    const data = describe(session);
    const text = JSON.stringify(data);
    if (published.get(session) !== text) events.publish({ type: 'session', session: data });
    published.set(session, text);
  }

  const sessions: Sessions = new Sessions({
    ...{ dir: join(home.dir, 'sessions'), records: new Records(store), tmux, daemonEnv: env, onError },
    worktrees: { dir: join(home.dir, 'worktrees'), store },
    agent: (id) => config.agent(id),
    onSignal(session) {
      publish(session);
      delivery.onSignal(session);
    },
    onDialog: (session, dialog): boolean => automation.onDialog(session, dialog),
    onWithdraw: (session, why) => delivery.withdraw(session, why),
    onErased: (conversationId) => history.forget(conversationId),
    forksOf: (conversationId) => history.forksOf(conversationId),
    onDelete(session) {
      delivery.onDelete(session);
      automation.onDelete(session);
      events.publish({ type: 'session-deleted', id: session.id, address: session.address });
      log('deleted', { address: session.address });
    },
  });
  const delivery: Delivery = new Delivery(sessions, {
    ...{ sends: new Sends(store), tmux, onError },
    onChange(session, sends) {
      for (const send of sends) {
        if (events.hasSubscribers) events.publish({ type: 'receipt', receipt: delivery.describe(send) });
        log('send', { id: send.id, address: session.address, state: send.state, reason: send.reason, turn: send.turn?.state });
      }
      publish(session);
      automation.onReceipts(session);
    },
  });
  const automation = createAutomation({ store, sessions, delivery, events, ask, describe, onError });
  const history: History = new History({
    ...{ path: join(home.dir, 'history.db'), hostEnv: env },
    places() {
      const { agents, history: folders } = config.current.config;
      const named = Object.entries(folders).flatMap(([tool, dirs]) =>
        dirs.map((dir) => ({ tool, dir: resolveFolder(dir, env.HOME ?? '/', env) })),
      );
      return {
        envs: [
          { HOME: env.HOME ?? '' },
          env,
          ...[...agents.values()].flatMap((agent) => (agent.env ? [{ ...env, ...agent.env }] : [])),
        ],
        roots: [
          ...named,
          ...sessions.all().flatMap((session) => storesOf(session).map((dir) => ({ tool: session.tool.name, dir }))),
        ],
      };
    },
    prices: () => config.current.config.prices,
    useOf: (conversation) => useOf(sessions.all(), conversation),
    async onErased(conversationId) {
      automation.onErased(conversationId);
      delivery.onErased(conversationId, await forgetScreens(sessions.all(), conversationId));
      log('erased', { conversationId });
    },
  });
  return { events, tmux, sessions, delivery, automation, history, describe };
}

/** Starts this home's daemon, or throws `daemon-running`. After any other error the process must end. */
export async function startDaemon(home: Home, env: Env): Promise<Daemon> {
  mkdirSync(home.dir, { recursive: true, mode: 0o700 });
  chmodSync(home.dir, 0o700);
  const unlock = tryLock(join(home.dir, 'daemon.lock'));
  if (!unlock) throw new SignalboxError('daemon-running', `${home.dir} already has a daemon.`, 'See `signalbox daemon status`.');

  const log = openLog(join(home.dir, 'daemon.log'));
  const onError = (error: unknown) => log('error', { code: asSignalboxError(error).code, stack: (error as Error).stack });
  const config = new LiveConfig(home.config, onError);
  const store = openStore(join(home.dir, 'state.db'), MIGRATIONS, existsSync(join(home.dir, 'host-id')));
  const parts = assemble(home, env, config, store, log, onError, (...request) => ask(...request));

  const [stopping, opened] = [new AbortController(), new AbortController()];
  const stop = () => stopping.abort();
  const hostId = remembered(join(home.dir, 'host-id'), randomUUID);
  const [installedIn, startedAt] = [dirname(fileURLToPath(import.meta.url)), new Date().toISOString()];
  const status = () => ({
    pid: process.pid,
    url: network.listeners.url,
    socket: home.socket,
    version: VERSION,
    startedAt,
    installedIn,
  });
  const whenOpen = new Promise((resolve) => opened.signal.addEventListener('abort', resolve));
  const dispatch = createDispatch((...request) => whenOpen.then(() => parts.automation.countingHops(call)(...request)), onError);
  const ask: Ask = (method, params, signal = stopping.signal) => call(method, params, { via: 'port', signal }) as never;
  const network = createNetwork({ home, env, config, store, events: parts.events, hostId, installedIn, dispatch, log, onError });
  const notifications = startNotifications({ ...parts, store, config, env, ask, log, onError });
  const handlers: Handlers = {
    ...notifications.handlers,
    ...createHandlers({ ...parts, hostId, env, config, hosts: network.hosts, ask, stop, status }),
    ...network.handlers,
    ...parts.automation.handlers,
    ...terminalHandlers({ ...parts, onError }),
    ...viewHandlers(parts, store, env),
  };
  const call: Call = createCall(handlers, permitter(parts.sessions, config), (request) => network.router.route(request));

  // The port comes first: if it is taken, no session has been touched.
  await network.listeners.start();
  await parts.sessions.open();
  await parts.delivery.open();
  network.hosts.open();
  parts.automation.open();
  opened.abort();
  const closeSockets = [
    await listenUnix(home.linkSocket, (socket) => network.peers.accept(socket)),
    await listenUnix(home.socket, (socket) => serveLines(socket, dispatch, { via: 'socket' })),
  ];
  log('started', status());

  const stopped = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve)).then(async () => {
    for (const close of closeSockets) close();
    parts.automation.close();
    network.close();
    await notifications.close();
    parts.history.close();
    parts.delivery.close();
    parts.sessions.close();
    await parts.tmux.close();
    store.close();
    log('stopped');
    unlock();
  });
  return { status: status(), log, stop, stopped };
}
