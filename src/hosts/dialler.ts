// Opens the link that a pairing names, and has the host prove who it is.
import { hostname } from 'node:os';
import { cannotConnect, type Dial } from '../links/link.js';
import type { Bus } from '../links/nats.js';
import type { Parcel } from '../links/parcel.js';
import { SignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import { Channel } from './channel.js';
import type { Pairing, Way } from './pairings.js';

export interface DiallerContext {
  hostId: string;
  /** The folder that this program runs from. */
  dist: string;
  bus(): Bus | undefined;
}

export interface Attempt extends Way, Pick<Pairing, 'name' | 'label' | 'token'> {
  /** Unknown only the first time that a command reaches a host. */
  fingerprint?: string | undefined;
  code?: string | undefined;
}

/** A command may have to copy the package and start a daemon. */
const CONNECT_MS = { paired: 10_000, nats: 10_000, ssh: 120_000, exec: 120_000 };

export class Dialler {
  private parcel: Parcel | undefined;

  constructor(private readonly context: DiallerContext) {}

  private async dialOf({ kind, to, fingerprint = '' }: Attempt, env: Environment): Promise<Dial> {
    if (kind === 'paired') return (await import('../links/websocket.js')).webSocketDial(to);
    if (kind === 'nats') {
      // A link may name any server, so our credentials go only to the one that they are for.
      const own = this.context.bus();
      const same = own && new URL(own.url).host === new URL(to).host && !new URL(to).username;
      return (await import('../links/nats.js')).natsDial(same ? own : { url: to }, fingerprint);
    }
    const { stdioDial, sshCommand, execCommand } = await import('../links/stdio.js');
    this.parcel ??= new (await import('../links/parcel.js')).Parcel(this.context.dist);
    return stdioDial(kind === 'ssh' ? sshCommand(to) : execCommand(to), env, this.parcel);
  }

  /** Aborting `ending` gives up, or ends the link. */
  async open(attempt: Attempt, env: Environment, ending: AbortController) {
    const { name, label, code, token, kind } = attempt;
    const timer = setTimeout(() => ending.abort(cannotConnect('It did not answer in time.')), CONNECT_MS[kind]);
    try {
      const [dial, { greet }] = await Promise.all([this.dialOf(attempt, env), import('../links/secure.js')]);
      ending.signal.throwIfAborted();
      const said = { peer: `${this.context.hostId} ${name}`, name: hostname().slice(0, 100), code, token };
      const { socket, ...proved } = await greet(await dial(ending.signal), said, (fingerprint) => {
        if ((attempt.fingerprint ?? fingerprint) === fingerprint) return;
        const hint = `Nothing was sent to it. If the change is meant, run \`signalbox host rm ${name}\`, and add it again.`;
        throw new SignalboxError('host-changed', `Another machine answers for ${label}: its key is not the one pinned.`, hint);
      });
      return { channel: new Channel(socket), ...proved };
    } catch (error) {
      throw ending.signal.aborted ? ending.signal.reason : error;
    } finally {
      clearTimeout(timer);
    }
  }
}
