// Starts a home's daemon, and stops it: the lock, the store, the handlers and the listeners, in order.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SENDS_SCHEMA } from '../delivery/sends.js';
import { type Call, createCall, type Handlers } from '../gateway/calls.js';
import { DEVICES_SCHEMA } from '../gateway/devices.js';
import { createDispatch } from '../gateway/dispatch.js';
import { serveLines } from '../gateway/lines.js';
import { listenUnix } from '../gateway/unix.js';
import { HOSTS_SCHEMA } from '../hosts/pairings.js';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import type { Home } from '../protocol/home.js';
import type { Ask } from '../protocol/methods.js';
import type { DaemonStatus } from '../protocol/types.js';
import { VERSION } from '../protocol/version.js';
import { SESSIONS_SCHEMA } from '../sessions/records.js';
import { openStore, tryLock } from '../store/store.js';
import type { Env } from '../tools/tool.js';
import { WORKTREES_SCHEMA } from '../worktrees/records.js';
import { assemble } from './assemble.js';
import { AUTOMATION_SCHEMA } from './automation.js';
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
