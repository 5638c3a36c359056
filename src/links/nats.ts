// A link through a NATS server, to which both hosts dial out. A link is two subjects under the owner's fingerprint,
// one for each direction; an empty message ends it.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Duplex } from 'node:stream';
import { connect, credsAuthenticator, type NatsConnection, nkeyAuthenticator } from '@nats-io/transport-node';
import { type Accept, cannotConnect, type Dial } from './link.js';

/** All but `url`, `user`, `password` and `token` are paths. */
export type Bus = { url: string } & Partial<
  Record<'user' | 'password' | 'token' | 'creds' | 'nkey' | 'ca' | 'cert' | 'key', string | undefined>
>;

const ANSWER_MS = 5000;
/** Writing pauses for the server after this much, so that a large message is not all in its memory at once. */
const WINDOW_BYTES = 1024 * 1024;

async function join({ url, ...bus }: Bus): Promise<NatsConnection> {
  const { protocol, host, hostname, username, password } = new URL(url);
  const [user = '', pass = ''] = [username, password].map(decodeURIComponent);
  const login = { user: pass ? user : bus.user, pass: pass || bus.password, token: (!pass && user) || bus.token };
  // Without `host`, the library checks the certificate of a server that is named by its address against "localhost".
  const tls = { host: hostname.replace(/[[\]]/g, ''), caFile: bus.ca, certFile: bus.cert, keyFile: bus.key };
  const given = (options: object) => Object.fromEntries(Object.entries(options).filter(([, value]) => value));
  try {
    return await connect({
      ...{ servers: host, name: 'signalbox', reconnect: false, timeout: ANSWER_MS, pingInterval: 10_000, maxPingOut: 2 },
      inboxPrefix: 'signalbox.inbox',
      ...given({
        ...login,
        tls: (protocol === 'tls:' || bus.ca || bus.cert) && given(tls),
        authenticator:
          (bus.creds && credsAuthenticator(readFileSync(bus.creds))) ||
          (bus.nkey && nkeyAuthenticator(Buffer.from(readFileSync(bus.nkey, 'utf8').trim()))),
      }),
    });
  } catch (error) {
    throw cannotConnect(`The NATS server ${host}: ${(error as Error).message}.`, 'Check it, and [nats] in config.toml.');
  }
}

function streamOn(nats: NatsConnection, from: string, to: string): Duplex {
  const size = Math.min(nats.info?.max_payload ?? WINDOW_BYTES, WINDOW_BYTES);
  let unflushed = 0;
  async function send(bytes: Buffer): Promise<void> {
    for (let at = 0; at < bytes.length; at += size) {
      nats.publish(to, bytes.subarray(at, at + size));
      unflushed += Math.min(size, bytes.length - at);
      if (unflushed < WINDOW_BYTES) continue;
      unflushed = 0;
      await nats.flush();
    }
  }
  const stream: Duplex = new Duplex({
    read: () => undefined,
    write: (bytes, _encoding, written) => void send(bytes).then(() => written(), written),
    destroy(error, destroyed) {
      subscription.unsubscribe();
      if (!nats.isClosed()) nats.publish(to);
      destroyed(error);
    },
  });
  const subscription = nats.subscribe(from, {
    callback: (error, { data }) => void (error || !data.length ? stream.destroy() : stream.push(Buffer.from(data))),
  });
  void subscription.closed.then(() => stream.destroy());
  return stream;
}

export const natsDial =
  (bus: Bus, fingerprint: string): Dial =>
  async (signal) => {
    const nats = await join(bus);
    const leave = () => void setImmediate(() => nats.close());
    const [owner, id] = [`signalbox.${fingerprint}`, randomUUID()];
    const stream = streamOn(nats, `${owner}.from.${id}`, `${owner}.to.${id}`).on('close', leave);
    signal.addEventListener('abort', () => stream.destroy());
    try {
      await nats.request(`${owner}.open`, id, { timeout: ANSWER_MS });
      signal.throwIfAborted();
      return stream;
    } catch (error) {
      stream.destroy();
      throw cannotConnect(
        `It is not on the bus (${(error as Error).message}).`,
        'Check its daemon, and its [nats] in config.toml.',
      );
    }
  };

/** Takes links until `closed`, which comes when the server has gone, or `close` is called. */
export async function listenOnBus(bus: Bus, fingerprint: string, accept: Accept) {
  const nats = await join(bus);
  const owner = `signalbox.${fingerprint}`;
  nats.subscribe(`${owner}.open`, {
    callback(error, request) {
      const id = error ? '' : request.string();
      if (!/^[\w-]{36}$/.test(id)) return;
      accept(streamOn(nats, `${owner}.to.${id}`, `${owner}.from.${id}`), 'the bus');
      request.respond();
    },
  });
  await nats.flush();
  return { closed: nats.closed(), close: () => void nats.close() };
}
