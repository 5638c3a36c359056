// A host's sessions as its events last showed them. It is held in memory, for subscribers and for when the host is out of
// reach. Nothing is decided by it.
import type * as z from 'zod';
import { change } from '../protocol/methods/events.js';
import type { Change, Session } from '../protocol/types.js';

/** Far more than one machine runs, so that a faulty host cannot grow this daemon without end. */
const MAX_SESSIONS = 10_000;
/** A host's word about other hosts is not taken, and a later release may have kinds that this one lacks. */
const KINDS = new Set<unknown>(change.options.map(({ shape }) => shape.type.value).filter((type) => !type.startsWith('host')));

export class Mirror {
  private readonly byId = new Map<string, Session>();

  constructor(private readonly publish: (change: Change) => void) {}

  get sessions(): Session[] {
    return [...this.byId.values()];
  }

  private apply(news: Change): void {
    if (news.type === 'session-deleted' && !this.byId.delete(news.id)) return;
    if (news.type === 'session') {
      if (this.byId.size >= MAX_SESSIONS && !this.byId.has(news.session.id)) return;
      this.byId.set(news.session.id, news.session);
    }
    this.publish(news);
  }

  hear(event: unknown, accept: (schema: typeof change, value: unknown) => z.output<typeof change>): void {
    if (KINDS.has(Object(event).type)) this.apply(accept(change, event));
  }

  replace(sessions: Session[]): void {
    const kept = new Set(sessions.map(({ id }) => id));
    for (const { id, address } of this.sessions) if (!kept.has(id)) this.apply({ type: 'session-deleted', id, address });
    for (const session of sessions) this.apply({ type: 'session', session });
  }

  lose(since: string): void {
    for (const session of this.sessions)
      if (session.state !== 'unreachable') this.apply({ type: 'session', session: unreachable(session, since) });
  }
}

export const unreachable = (session: Session, since: string): Session =>
  session.state === 'unreachable' ? session : { ...session, state: 'unreachable', stateSince: since, dialog: null };
