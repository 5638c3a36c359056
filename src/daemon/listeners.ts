// Where this daemon can be reached besides its sockets: the loopback port, and the TLS port and the bus that the config may name.
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { listenHttp, type Port } from '../gateway/http.js';
import type { Identity } from '../gateway/identity.js';
import type { Bus } from '../links/nats.js';
import { SignalboxError } from '../protocol/errors.js';
import type { Home } from '../protocol/home.js';
import type { Params } from '../protocol/methods.js';
import { readText } from '../tools/files.js';
import type { Env } from '../tools/tool.js';
import { busOf, type LiveConfig } from './config.js';
import { writePrivate } from './secrets.js';

export type Via = NonNullable<Params<'devices.pair'>['via']>;
type Kind = Exclude<Via, 'publicUrl'>;
type Listener = { url: string; close(): void; closed?: Promise<unknown> };

/** For a daemon that a link started: no port until something is paired with it. */
const ON_DEMAND = 'on-demand';
const RETRY_MS = { first: 250, longest: 10_000 };

/** A listener on every interface is named by the first address that another machine could use. */
function reachableAs(address: string): string {
  if (address !== '0.0.0.0' && address !== '[::]') return address;
  const outer = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  return outer.find(({ internal, family }) => !internal && family === 'IPv4')?.address ?? '127.0.0.1';
}

export class Listeners {
  private readonly open = new Map<Kind, { wanted: string; listener: Promise<Listener> }>();
  private closed = false;
  /** Of the loopback port. */
  url: string | null = null;

  constructor(
    private readonly home: Home,
    private readonly env: Env,
    private readonly config: LiveConfig,
    private readonly port: Port,
    private readonly identity: () => Promise<Identity>,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Only the loopback port must open. An address or a server may come later than the daemon, so those are tried again. */
  async start(): Promise<void> {
    if (this.env.SIGNALBOX_PORT !== ON_DEMAND || this.port.devices.list().length) await this.ensure('loopback');
    this.keep('listen');
    this.keep('nats');
  }

  private keep(kind: Kind, afterMs = RETRY_MS.first): void {
    if (this.closed) return;
    this.ensure(kind).catch((error) => {
      if (afterMs === RETRY_MS.first) this.onError(error);
      setTimeout(() => this.keep(kind, Math.min(2 * afterMs, RETRY_MS.longest)), afterMs).unref();
    });
  }

  /** Makes a listener as the config now says. Undefined if it names none. */
  private async ensure(kind: Kind): Promise<Listener | undefined> {
    const { config } = this.config.current;
    const setting = { loopback: true, listen: config.listen, nats: busOf(config, this.home, this.env) }[kind];
    const [wanted, known] = [JSON.stringify(setting), this.open.get(kind)];
    if (known && known.wanted === wanted) return known.listener;
    this.open.delete(kind);
    const gone = known?.listener.then(({ close }) => close()).catch(() => undefined);
    if (!setting) return undefined;
    const listener = Promise.resolve(gone).then(() =>
      setting === true ? this.onLoopback() : typeof setting === 'string' ? this.withTls(setting) : this.onBus(setting),
    );
    const forget = () => this.open.get(kind)?.listener === listener && this.open.delete(kind);
    this.open.set(kind, { wanted, listener });
    listener.then(
      ({ closed }) => closed?.then(() => forget() && setTimeout(() => this.keep(kind), RETRY_MS.first).unref()),
      forget,
    );
    return listener;
  }

  /** Port 0 is the one that it was last time, if that is still free. */
  private async onLoopback(): Promise<Listener> {
    const { SIGNALBOX_PORT: given } = this.env;
    if (given && given !== ON_DEMAND && !(/^\d+$/.test(given) && Number(given) <= 65535))
      throw new SignalboxError(
        'config-invalid',
        `SIGNALBOX_PORT is "${given}", which is no port.`,
        'Use a number from 0 to 65535.',
      );
    const wanted = given && given !== ON_DEMAND ? Number(given) : this.config.current.config.port;
    const hint = 'Set `port` in config.toml, or SIGNALBOX_PORT. 0 picks a free one.';
    const listen = (port: number) => listenHttp({ address: '127.0.0.1', port, hint }, this.port);
    const file = join(this.home.dir, 'port');
    const last = Number(readText(file)) || 0;
    const { port, close } = await (wanted ? listen(wanted) : listen(last).catch(() => listen(0)));
    if (!wanted && port !== last) writePrivate(file, String(port));
    this.url = `http://127.0.0.1:${port}`;
    return { url: this.url, close };
  }

  private async withTls(listen: string): Promise<Listener> {
    const [address = '', port] = listen.split(/:(?=\d+$)/);
    const { tls } = await this.identity();
    const place = { address: address.replace(/[[\]]/g, ''), port: Number(port), tls, hint: 'Change `listen` in config.toml.' };
    const { close } = await listenHttp(place, this.port);
    return { url: `https://${reachableAs(address)}:${port}`, close };
  }

  private async onBus(bus: Bus): Promise<Listener> {
    const [{ listenOnBus }, { fingerprint }] = await Promise.all([import('../links/nats.js'), this.identity()]);
    const { protocol, host } = new URL(bus.url);
    return { url: `${protocol}//${host}`, ...(await listenOnBus(bus, fingerprint, this.port.accept)) };
  }

  /** Where a pairing link points. A change of the config counts from here on, with no restart. */
  async urlFor(named: Via | undefined): Promise<{ url: string; via: Via }> {
    const { config, error } = this.config.current;
    if (error) throw error;
    const via = named ?? (['publicUrl', 'listen', 'nats'] as const).find((setting) => config[setting]) ?? 'loopback';
    for (const kind of ['listen', 'nats'] as const) if (kind !== via) this.keep(kind);
    const listener = await this.ensure(via === 'publicUrl' ? 'loopback' : via);
    const url = via === 'publicUrl' ? config.publicUrl : listener?.url;
    if (url) return { url, via };
    throw new SignalboxError('config-invalid', `${this.home.config} does not set \`${via}\`.`, 'See docs/hosts.md.');
  }

  close(): void {
    this.closed = true;
    for (const { listener } of this.open.values()) listener.then(({ close }) => close()).catch(() => undefined);
  }
}
