// Every host and session as last heard, and the order in which a person should see them. Pure.
import { LOCAL_HOST } from '../../protocol/keys.js';
import type { Change, Host, Session, SessionState } from '../../protocol/types.js';

export interface World {
  sessions: Session[];
  hosts: Host[];
}

const hostOf = (address: string) => address.slice(address.lastIndexOf('@') + 1);

function put<T>(items: T[], item: T, isIt: (other: T) => boolean): T[] {
  const index = items.findIndex(isIt);
  return index < 0 ? [...items, item] : items.with(index, item);
}

/** A session is known by its id and its host: one machine can be paired under two names. */
export const identityOf = ({ id, address }: { id: string; address: string }) => `${id}@${hostOf(address)}`;

/** Whether it is on a host that is out of reach, so that nothing is known of it now. */
export const isAway = ({ hosts }: World, { address }: { address: string }) =>
  hosts.some(({ name, state }) => name === hostOf(address) && state !== 'connected');

export function withChange(world: World, change: Change): World {
  const { sessions, hosts } = world;
  switch (change.type) {
    case 'session': {
      const { id, host } = change.session;
      return { hosts, sessions: put(sessions, change.session, (other) => other.id === id && other.host === host) };
    }
    case 'session-deleted':
      return { hosts, sessions: sessions.filter((other) => identityOf(other) !== identityOf(change)) };
    case 'host':
      return { sessions, hosts: put(hosts, change.host, ({ name }) => name === change.host.name) };
    case 'host-deleted':
      return {
        sessions: sessions.filter(({ host }) => host !== change.name),
        hosts: hosts.filter(({ name }) => name !== change.name),
      };
    default:
      return world;
  }
}

export const nameOf = ({ address }: { address: string }) => /^agent:[^:]*:(.*)@/s.exec(address)?.[1] ?? address;
export const titleOf = (session: Session) => session.label ?? nameOf(session);

/** Undefined for the daemon's own host, whose name is a matter of language. */
export const labelOf = ({ hosts }: World, name: string) =>
  name === LOCAL_HOST ? undefined : (hosts.find((host) => host.name === name)?.label ?? name);

export const GROUPS = ['waiting', 'working', 'idle', 'ended'] as const;
export type Group = (typeof GROUPS)[number];

const GROUP_OF: Record<SessionState, Group> = {
  waiting: 'waiting',
  starting: 'working',
  working: 'working',
  idle: 'idle',
  unknown: 'idle',
  exited: 'ended',
  stopped: 'ended',
  unreachable: 'ended',
};

/** The longest wait comes first, so that a new dialog never moves a button from under a finger. Otherwise the latest does. */
export function grouped(sessions: Session[]): [Group, Session[]][] {
  return GROUPS.flatMap((group): [Group, Session[]][] => {
    const members = sessions.filter(({ state }) => GROUP_OF[state] === group);
    const sign = group === 'waiting' ? 1 : -1;
    members.sort((a, b) => (a.stateSince === b.stateSince ? 0 : a.stateSince > b.stateSince ? sign : -sign));
    return members.length ? [[group, members]] : [];
  });
}

/** Whether every word of a query is somewhere in these texts. */
export function matches(query: string, ...texts: (string | null | undefined)[]): boolean {
  const all = texts.join('\n').toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
