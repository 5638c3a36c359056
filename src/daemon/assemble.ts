import { join } from 'node:path';
import { Delivery } from '../delivery/delivery.js';
import { Sends } from '../delivery/sends.js';
import { Events } from '../gateway/events.js';
import { History } from '../history/history.js';
import type { Home } from '../protocol/home.js';
import type { Ask } from '../protocol/methods.js';
import type { Session as SessionData } from '../protocol/types.js';
import { describeSession } from '../sessions/describe.js';
import { Records } from '../sessions/records.js';
import type { Session } from '../sessions/session.js';
import { Sessions } from '../sessions/sessions.js';
import { resolveFolder } from '../sessions/settings.js';
import { forgetScreens, useOf } from '../sessions/transcripts.js';
import type { Store } from '../store/store.js';
import { Tmux } from '../terminal/tmux.js';
import { storesOf } from '../tools/index.js';
import type { Env } from '../tools/tool.js';
import { createAutomation } from './automation.js';
import type { LiveConfig } from './config.js';
import type { Log } from './log.js';

export function assemble(
  home: Home,
  env: Env,
  config: LiveConfig,
  store: Store,
  log: Log,
  onError: (error: unknown) => void,
  ask: Ask,
) {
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
