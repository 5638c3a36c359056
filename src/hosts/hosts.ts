// The other hosts, by name: pairing with one, finding it, and forgetting it.
import { SignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import { parseLink } from '../protocol/invitation.js';
import { isIdentifier, LOCAL_HOST, parseHost } from '../protocol/keys.js';
import type { Params, Result } from '../protocol/methods.js';
import { closest } from '../protocol/text.js';
import type { Change, Host } from '../protocol/types.js';
import type { Attempt, Dialler } from './dialler.js';
import { type Pairing, type Pairings, revisionOf } from './pairings.js';
import { Remote } from './remote.js';

export interface HostsContext {
  pairings: Pairings;
  dialler: Dialler;
  env: Environment;
  identity(): Promise<{ fingerprint: string; tls: { key: string } }>;
  publish(change: Change): void;
}

type Addition = Omit<Params<'hosts.add'>, 'host' | 'caller'>;

const FAREWELL_MS = 2000;

function nameOf(typed: string): string {
  const name = parseHost(typed);
  if (name !== LOCAL_HOST && isIdentifier(name)) return name;
  const hint = `A name is 1 to 64 letters, digits, "_", "-" or ".", and is not "${LOCAL_HOST}".`;
  throw new SignalboxError('invalid-params', `${JSON.stringify(typed.slice(0, 100))} cannot name a host.`, hint);
}

/** `nats` is a whole pairing link, or a server's URL beside a `link` that gives the code. */
function wayOf({ link, ssh, exec, nats }: Addition): Pick<Attempt, 'kind' | 'to' | 'code' | 'fingerprint'> {
  if ([link ?? nats, ssh, exec].filter(Boolean).length !== 1)
    throw new SignalboxError('invalid-params', 'Give one way to the host: a pairing link, --ssh, --exec or --nats.');
  if (ssh) return { kind: 'ssh', to: ssh };
  if (exec) return { kind: 'exec', to: exec };
  if (!link && !nats?.includes('#')) {
    const hint = 'Run `signalbox pair --via nats` on that host, and give its link.';
    throw new SignalboxError('invalid-params', 'Being on the bus grants nothing: a host there needs a pairing link too.', hint);
  }
  const { url, ...proof } = parseLink(link ?? nats ?? '');
  const to = link && nats ? nats : url;
  const kind = /^(nats|tls):\/\/./.test(to) && URL.canParse(to) ? 'nats' : 'paired';
  if (nats && kind !== 'nats')
    throw new SignalboxError('invalid-params', 'The URL of a NATS server begins with nats:// or tls://.');
  return { kind, to, ...proof };
}

async function handBack(remote: Remote): Promise<boolean> {
  const signal = AbortSignal.timeout(FAREWELL_MS);
  const own = (await remote.ask('devices.list', {}, signal)).find(({ current }) => current);
  return Boolean(own && (await remote.ask('devices.delete', { id: own.id }, signal)));
}

export class Hosts {
  private readonly remotes = new Map<string, Remote>();

  constructor(private readonly context: HostsContext) {}

  open(): void {
    for (const pairing of this.context.pairings.all())
      this.follow(pairing, this.context.env)
        .connect()
        .catch(() => undefined);
  }

  close(): void {
    for (const remote of this.remotes.values()) remote.close();
  }

  private follow(pairing: Pairing, env: Environment): Remote {
    const remote: Remote = new Remote(pairing, {
      open: async (ending) => (await this.context.dialler.open(pairing, env, ending)).channel,
      publish: (change) => this.remotes.get(pairing.name) === remote && this.context.publish(change),
    });
    this.remotes.set(pairing.name, remote);
    return remote;
  }

  all(): Remote[] {
    return [...this.remotes.values()].sort((a, b) => (a.pairing.name < b.pairing.name ? -1 : 1));
  }

  find(name: string): Remote {
    const remote = this.remotes.get(parseHost(name));
    if (remote) return remote;
    const meant = closest(name.slice(0, 100), [LOCAL_HOST, ...this.remotes.keys()]);
    const hint = meant
      ? `Did you mean ${meant}?`
      : `This machine is "${LOCAL_HOST}". List the others with \`signalbox host ls\`.`;
    throw new SignalboxError('host-not-found', `There is no host "${name.slice(0, 100)}".`, hint);
  }

  private requireMayName(name: string, fingerprint: string | undefined, own: string): void {
    if (fingerprint === own) throw new SignalboxError('invalid-params', `That is this host, which is "${LOCAL_HOST}" already.`);
    const known = this.remotes.get(name)?.pairing;
    if (!known || (fingerprint ?? known.fingerprint) === known.fingerprint) return;
    throw new SignalboxError(
      'host-exists',
      `${name} names another machine already.`,
      `Choose another name, or first run \`signalbox host rm ${name}\`.`,
    );
  }

  /** `env` is the caller's, so that its ssh agent is used for as long as this daemon runs. */
  async add(addition: Addition, env = this.context.env): Promise<Host> {
    const { pairings, dialler, identity } = this.context;
    const name = nameOf(addition.name);
    const label = addition.label ?? this.remotes.get(name)?.pairing.label ?? name;
    const { code, ...way } = wayOf(addition);
    // Before the code is spent, and again for what was learnt, or has changed, meanwhile.
    const own = await identity();
    this.requireMayName(name, way.fingerprint, own.fingerprint);
    const ending = new AbortController();
    const { fingerprint, token } = await dialler
      .open({ ...way, name, label, code }, env, ending)
      .catch((error) => {
        throw error.code === 'host-unreachable'
          ? new SignalboxError(error.code, `${label} is unreachable. ${error.message}`, error.hint)
          : error;
      })
      .finally(() => ending.abort());
    this.requireMayName(name, fingerprint, own.fingerprint);
    const pairing = { ...way, name, label, fingerprint, token, revision: revisionOf(fingerprint, own.tls.key) };
    pairings.save(pairing);
    const earlier = this.remotes.get(name);
    earlier?.close();
    const remote = this.follow(pairing, env);
    remote.mirror.replace(earlier?.mirror.sessions ?? []);
    await remote.connect().catch(() => undefined);
    return remote.describe();
  }

  /** It hands its credential back, if the host can be reached. */
  async delete(name: string): Promise<Result<'hosts.delete'>> {
    const remote = this.find(name);
    const host = remote.describe();
    this.context.pairings.delete(host.name);
    remote.mirror.replace([]);
    this.remotes.delete(host.name);
    this.context.publish({ type: 'host-deleted', name: host.name });
    const revoked = !remote.pairing.token || (host.state === 'connected' && (await handBack(remote).catch(() => false)));
    remote.close();
    return { ...host, revoked };
  }
}
