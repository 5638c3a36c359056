// The link to the daemon, and the world as it reports it. A phone's link often dies without a word, so it is tested
// whenever the device's situation changes. Otherwise an idle page sends nothing.
import { get, set } from 'idb-keyval';
import type { Client } from '../../client/client.js';
import { remoteClient } from '../../client/websocket.js';
import { asSignalboxError } from '../../protocol/errors.js';
import type { Change } from '../../protocol/types.js';
import { Atom } from './atom.js';
import { baseUrl, shelf } from './storage.js';
import { type World, withChange } from './world.js';

const RETRY_MS = { first: 250, longest: 5000 };
/** A link that takes longer than this over an empty question is as good as dead. */
const PROBE_MS = 3000;
const CONNECT_MS = 15_000;
const SAVE_AFTER_MS = 500;

export class Connection {
  readonly status = new Atom<'connecting' | 'online' | 'offline' | 'revoked'>('connecting');
  /** Undefined until it is known. Before the first snapshot it is the one that this browser last saw. */
  readonly world = new Atom<World | undefined>(undefined);
  /** The number of snapshots so far. Whatever was fetched before the latest may be out of date. */
  readonly epoch = new Atom(0);
  readonly change = new Atom<Change | undefined>(undefined);
  readonly memory = shelf('world');
  client: Client;
  private timer: number | undefined;
  private saving: number | undefined;
  private failures = 0;

  constructor(private readonly token: string) {
    this.client = this.dial();
    get<World>('last', this.memory).then(
      (last) => this.world.set(this.world.value ?? last),
      () => undefined,
    );
  }

  readonly call: Client['call'] = (method, ...args) =>
    this.client.call(method, ...args).catch((error) => {
      if (asSignalboxError(error).code === 'timeout') this.probe();
      throw error;
    });

  probe(): void {
    const { client } = this;
    if (this.status.value === 'online') client.call('hello', {}, { timeoutMs: PROBE_MS }).catch(() => this.lost(client));
    else if (this.status.value === 'offline') this.client = this.dial();
  }

  close(): void {
    this.status.set('revoked');
    for (const timer of [this.timer, this.saving]) clearTimeout(timer);
    this.client.close();
  }

  /** A browser can take minutes to close a dead socket, so each try gets a client of its own. */
  private dial(): Client {
    this.client?.close();
    const lost = () => this.lost(client);
    class Watched extends WebSocket {
      constructor(url: string, protocols: string[]) {
        super(url, protocols);
        this.addEventListener('close', lost);
      }
    }
    const client = remoteClient({ url: baseUrl().href, token: this.token }, Watched);
    clearTimeout(this.timer);
    this.timer = setTimeout(lost, CONNECT_MS);
    client
      .subscribe({
        onSnapshot: ({ sessions, hosts }) => {
          if (client !== this.client) return;
          clearTimeout(this.timer);
          this.failures = 0;
          this.learn({ sessions, hosts });
          this.status.set('online');
          this.epoch.set(this.epoch.value + 1);
        },
        onEvent: (event) => {
          if (client !== this.client || !this.world.value) return;
          this.learn(withChange(this.world.value, event));
          this.change.set(event);
        },
      })
      .catch(lost);
    return client;
  }

  private learn(world: World): void {
    this.world.set(world);
    this.saving ??= setTimeout(() => {
      this.saving = undefined;
      set('last', this.world.value, this.memory).catch(() => undefined);
    }, SAVE_AFTER_MS);
  }

  private lost(client: Client): void {
    if (client !== this.client || this.status.value === 'revoked') return;
    client.close();
    this.status.set('offline');
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => {
        this.failures++;
        this.checkToken().catch(() => undefined);
        this.client = this.dial();
      },
      Math.min(RETRY_MS.first * 2 ** this.failures, RETRY_MS.longest),
    );
  }

  /** A page is not told why its WebSocket was refused. A proxy's own 401 must not unpair the browser. */
  private async checkToken(): Promise<void> {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'hello' });
    const response = await fetch('rpc', { method: 'POST', headers: { authorization: `Bearer ${this.token}` }, body });
    const { error } = await response.json();
    if (response.status === 401 && (error?.data ?? error)?.code === 'unauthorized') this.close();
  }
}
