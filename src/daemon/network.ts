// Wires up both directions between machines: the hosts that this daemon reaches, and the devices that reach it.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { HandlersOf } from '../gateway/calls.js';
import { Devices } from '../gateway/devices.js';
import type { Dispatch } from '../gateway/dispatch.js';
import type { Events } from '../gateway/events.js';
import type { Identity } from '../gateway/identity.js';
import { Peers } from '../gateway/peers.js';
import { Dialler } from '../hosts/dialler.js';
import { Hosts } from '../hosts/hosts.js';
import { Pairings } from '../hosts/pairings.js';
import { Router } from '../hosts/router.js';
import { SignalboxError } from '../protocol/errors.js';
import type { Home } from '../protocol/home.js';
import { formatLink } from '../protocol/invitation.js';
import type { hostMethods } from '../protocol/methods/hosts.js';
import type { Store } from '../store/store.js';
import { readText } from '../tools/files.js';
import type { Env } from '../tools/tool.js';
import { busOf, type LiveConfig } from './config.js';
import { Listeners } from './listeners.js';
import type { Log } from './log.js';
import { remembered, writePrivate } from './secrets.js';

interface Context {
  home: Home;
  env: Env;
  config: LiveConfig;
  store: Store;
  events: Events;
  hostId: string;
  installedIn: string;
  dispatch: Dispatch;
  log: Log;
  onError(error: unknown): void;
}

/** Made when it is first needed, which on most machines is never. */
function identityIn(path: string): () => Promise<Identity> {
  let identity: Promise<Identity> | undefined;
  async function load(): Promise<Identity> {
    const { identityOf, makeIdentity } = await import('../gateway/identity.js');
    const pem = readText(path) ?? writePrivate(path, await makeIdentity());
    try {
      return identityOf(pem);
    } catch {
      throw new SignalboxError('state-damaged', `${path} is damaged.`, 'Restore it, or delete it and pair this host again.');
    }
  }
  return () => {
    identity ??= load().catch((error) => {
      identity = undefined;
      throw error;
    });
    return identity;
  };
}

export function createNetwork({ home, env, config, store, events, hostId, installedIn, dispatch, log, onError }: Context) {
  const identity = identityIn(join(home.dir, 'host-key.pem'));
  const devices = new Devices(
    store,
    remembered(join(home.dir, 'token'), () => randomBytes(32).toString('base64url')),
  );
  const peers = new Peers(identity, devices, dispatch, onError);
  const publicUrl = () => {
    const url = config.current.config.publicUrl;
    return url ? new URL(url) : undefined;
  };
  const port = { devices, dispatch, publicUrl, accept: peers.accept.bind(peers) };
  const listeners = new Listeners(home, env, config, port, identity, onError);
  const hosts = new Hosts({
    ...{ pairings: new Pairings(store), env, identity },
    dialler: new Dialler({ hostId, dist: installedIn, bus: () => busOf(config.current.config, home, env) }),
    publish(change) {
      if (change.type === 'host')
        log('host', { name: change.host.name, state: change.host.state, why: change.host.error?.message });
      events.relay(change);
    },
  });

  const handlers: HandlersOf<typeof hostMethods> = {
    'hosts.add': (addition, { caller, connection }) => {
      if (connection.via === 'socket' || !(addition.ssh || addition.exec)) return hosts.add(addition, caller.env);
      throw new SignalboxError(
        'forbidden',
        'A host that is reached by a command can be added only on this machine, over its socket.',
      );
    },
    'hosts.list': () => hosts.all().map((remote) => remote.describe()),
    'hosts.get': async ({ name }, { connection }) => {
      const remote = hosts.find(name);
      await remote.ask('hello', {}, connection.signal);
      return remote.describe();
    },
    'hosts.delete': ({ name }) => hosts.delete(name),
    'devices.pair': async ({ via: named }) => {
      const [{ url, via }, { fingerprint }] = await Promise.all([listeners.urlFor(named), identity()]);
      const { code, expiresAt } = devices.invite();
      return { link: formatLink({ url, code, fingerprint }), expiresAt, reachable: via !== 'loopback' };
    },
    'devices.list': (_params, { connection }) => devices.list(connection.deviceId),
    'devices.delete': ({ id }, { connection }) => {
      const device = devices.revoke(id, connection.deviceId);
      log('revoked', { device: device.id });
      return device;
    },
  };

  const close = () => {
    for (const part of [hosts, listeners, peers]) part.close();
  };
  return { devices, peers, listeners, hosts, router: new Router(hosts), handlers, close };
}
