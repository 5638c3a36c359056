// Ties notifications to the daemon's events and config.
import { configuredSink } from '../automation/notifications/configured.js';
import { trialNotice } from '../automation/notifications/notice.js';
import { Notifier } from '../automation/notifications/notifier.js';
import { Postbag } from '../automation/notifications/postbag.js';
import { Push } from '../automation/notifications/push.js';
import type { HandlersOf } from '../gateway/calls.js';
import type { Events } from '../gateway/events.js';
import type { pushMethods } from '../protocol/methods/push.js';
import type { Ask } from '../protocol/methods.js';
import type { Session } from '../protocol/types.js';
import type { Store } from '../store/store.js';
import type { Env } from '../tools/tool.js';
import type { LiveConfig } from './config.js';
import type { Log } from './log.js';

export { NOTIFICATIONS_SCHEMA } from '../automation/notifications/notifier.js';

interface NotificationParts {
  store: Store;
  events: Events;
  config: LiveConfig;
  env: Env;
  ask: Ask;
  log: Log;
  onError(error: unknown): void;
}

/** Before the sessions are opened, so that what changed while no daemon ran is heard. */
export function startNotifications({ store, events, config, env, ask, log, onError }: NotificationParts) {
  const push = new Push(store);
  const sinks = () => [
    // The daemon may have been started from inside a session, which its commands are not.
    ...Object.entries(config.current.config.notify).map(([name, sink]) =>
      configuredSink(name, sink, { ...env, SIGNALBOX_SESSION: undefined }),
    ),
    ...push.sinks(),
  ];
  const postbag = new Postbag({ store, sinks, onError, onFailure: (facts) => log('notice-failed', facts) });
  function urlOf({ address }: Session): string | null {
    const { publicUrl } = config.current.config;
    return publicUrl ? new URL(`${publicUrl.replace(/\/+$/, '')}/#/session/${encodeURIComponent(address)}`).href : null;
  }
  const notifier = new Notifier({ store, postbag, ask, onError, urlOf });
  const unobserve = events.observe((change) => notifier.hear(change));
  postbag.pump();

  const handlers: HandlersOf<typeof pushMethods> = {
    'push.key': async () => ({ publicKey: (await push.keys()).publicKey }),
    'push.subscribe': ({ endpoint, keys }, { connection }) => {
      push.subscribe({ endpoint, ...keys }, connection.deviceId ?? null);
      return {};
    },
    'push.unsubscribe': ({ endpoint }) => {
      push.unsubscribe(endpoint);
      return {};
    },
    'notifications.test': () => {
      const { error } = config.current;
      if (error) throw error;
      return Promise.all(
        sinks().map(async (sink) => ({ sink: sink.name, error: (await postbag.attempt(sink, trialNotice()))?.why ?? null })),
      );
    },
  };
  return {
    handlers,
    close(): Promise<void> {
      unobserve();
      return postbag.close();
    },
  };
}
