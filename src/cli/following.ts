// For the commands that follow events until they are ended.
import { SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST, parseAgentId, parseHost } from '../protocol/keys.js';
import type { Change, Event, Snapshot } from '../protocol/types.js';
import type { Context } from './command.js';

/** Whose change it is: an address, or for a host only the end of one. */
function ownerOf(change: Change): string {
  if ('session' in change) return change.session.address;
  if ('receipt' in change) return change.receipt.address;
  if ('address' in change) return change.address;
  return `@${'host' in change ? change.host.name : 'name' in change ? change.name : LOCAL_HOST}`;
}

interface Follower {
  onSnapshot(snapshot: Snapshot): void;
  onEvent(event: Event): void;
  /** A snapshot follows when the daemon is back. */
  onLost(): void;
}

/** Follows what `--agent` and `--host` select. Returns only when nobody reads the output any more. */
export async function follow({ client, scope }: Context, follower: Follower): Promise<void> {
  const host = scope.host === undefined ? undefined : parseHost(scope.host);
  const agent = scope.agentId === undefined ? 'agent:' : `agent:${parseAgentId(scope.agentId)}:`;
  const wanted = (owner: string) => (!host || owner.endsWith(`@${host}`)) && (owner.startsWith('@') || owner.startsWith(agent));
  return new Promise((resolve, reject) => {
    function onSnapshot({ seq, sessions, hosts }: Snapshot): void {
      const chosen = hosts.filter(({ name }) => wanted(`@${name}`));
      if (host && host !== LOCAL_HOST && !chosen.length) {
        end(new SignalboxError('host-not-found', `There is no host "${host}".`, 'List them with `signalbox host ls`.'));
      } else follower.onSnapshot({ seq, sessions: sessions.filter(({ address }) => wanted(address)), hosts: chosen });
    }
    const stopListening = client.onNotification((method) => method === 'link-lost' && follower.onLost());
    const end = (error?: unknown) => {
      stopListening();
      error ? reject(error) : resolve();
    };
    process.stdout.once('error', () => end());
    client.subscribe({ onSnapshot, onEvent: (event) => wanted(ownerOf(event)) && follower.onEvent(event) }).catch(end);
  });
}
