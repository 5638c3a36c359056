// Which sessions this host has, and the one that a resolved key names.
import { SignalboxError } from '../protocol/errors.js';
import { addressOf, resolveTarget, type SessionKey } from '../protocol/keys.js';
import { closest } from '../protocol/text.js';
import type { Session } from './session.js';

export const deleted = ({ address }: Session) => new SignalboxError('session-not-found', `${address} has been deleted.`);

export class Roster {
  protected readonly byId = new Map<string, Session>();
  /** A session that is being deleted cannot be found, and still holds its key. */
  protected readonly deletions = new Map<Session, Promise<unknown>>();

  all(): Session[] {
    return [...this.byId.values()];
  }

  withId(id: string): Session | undefined {
    return this.byId.get(id);
  }

  protected holderOf({ agentId, name }: SessionKey): Session | undefined {
    return this.all().find(({ record }) => record.agentId === agentId && record.name === name);
  }

  has(key: SessionKey): boolean {
    return this.holderOf(key) !== undefined;
  }

  find(key: SessionKey): Session {
    const session = this.holderOf(key);
    if (session && (key.ifId ?? session.id) !== session.id)
      throw new SignalboxError('session-not-found', `${session.address} is now another session. Nothing was done.`);
    if (session && !this.deletions.has(session)) return session;
    const others = this.all().filter((other) => other !== session);
    const ownFirst = others.toSorted(
      (a, b) => Number(b.record.agentId === key.agentId) - Number(a.record.agentId === key.agentId),
    );
    const meant = closest(key.name, ownFirst, (other) => other.record.name);
    const hint = meant ? `Did you mean ${meant.address}?` : 'List the sessions with `signalbox ls`.';
    throw new SignalboxError('session-not-found', `There is no session ${addressOf(key)}.`, hint);
  }

  protected requireFree(key: SessionKey): void {
    if (this.has(key)) throw new SignalboxError('session-exists', `${addressOf(key)} exists already.`, 'Choose another name.');
  }

  protected forkKey({ record: { agentId, name } }: Session): SessionKey {
    for (let n = 1; ; n++) {
      const { key } = resolveTarget({ key: `agent:${agentId}:${[...name].slice(0, 110).join('')}-fork${n > 1 ? `-${n}` : ''}` });
      if (!this.has(key)) return key;
    }
  }

  patch(session: Session, label: string | null | undefined, newKey: SessionKey | undefined): void {
    if (newKey && this.holderOf(newKey) !== session) this.requireFree(newKey);
    session.update({
      name: newKey?.name ?? session.record.name,
      label: label === undefined ? session.record.label : label || null,
    });
  }

  /** Holds the lock for a change, unless the session was deleted while we waited for it. */
  protected change<T>(session: Session, work: () => Promise<T>): Promise<T> {
    return session.lock.hold(() => (this.byId.has(session.id) ? work() : Promise.reject(deleted(session))));
  }
}
