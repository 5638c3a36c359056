// The links that other hosts open to this one.
import type { Duplex } from 'node:stream';
import type { Devices } from './devices.js';
import type { Dispatch } from './dispatch.js';
import type { Identity } from './identity.js';
import { serveLines } from './lines.js';

/** Links that have not yet shown a credential. Past this the oldest goes, so a flood cannot keep a quick host out. */
const MAX_STRANGERS = 128;

export class Peers {
  private readonly strangers = new Set<Duplex>();
  private readonly admitted = new Map<string, Duplex>();

  constructor(
    private readonly identity: () => Promise<Identity>,
    private readonly devices: Devices,
    private readonly dispatch: Dispatch,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** With no `from`, the link came through our own socket: it is this user's already, and needs no credential. */
  accept(stream: Duplex, from?: string): void {
    stream.on('error', () => stream.destroy()).on('close', () => this.strangers.delete(stream));
    this.strangers.add(stream);
    if (this.strangers.size > MAX_STRANGERS) this.strangers.values().next().value?.destroy();
    this.greet(stream, from).catch((error) => {
      stream.destroy();
      this.onError(error);
    });
  }

  private async greet(stream: Duplex, from: string | undefined): Promise<void> {
    const [{ answer }, { context }] = await Promise.all([import('../links/secure.js'), this.identity()]);
    if (stream.destroyed) return;
    await answer(stream, context, ({ peer, name, code, token = '' }, socket) => {
      const fresh = from && code ? this.devices.redeem(code, name, peer, from) : undefined;
      const deviceId = from && this.devices.authenticate(fresh?.token ?? token, from);
      this.strangers.delete(stream);
      // What is still on its way through the peer's last link must not be acted on after what it sends through this one.
      this.admitted.get(peer)?.destroy();
      this.admitted.set(peer, socket);
      const gone = serveLines(socket, this.dispatch, { via: 'link', deviceId });
      gone.addEventListener('abort', () => this.admitted.get(peer) === socket && this.admitted.delete(peer));
      this.devices.attach(deviceId, () => socket.destroy(), gone);
      return fresh?.token;
    });
  }

  close(): void {
    for (const stream of [...this.strangers, ...this.admitted.values()]) stream.destroy();
  }
}
