// Timers and cron schedules. A firing is a send whose id is made from its time, so a crash cannot make it twice.
import { createHash, randomUUID } from 'node:crypto';
import type { Request } from '../delivery/request.js';
import { derivedId } from '../delivery/rules.js';
import { SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import type { Schedule } from '../protocol/methods/automation.js';
import type { Session } from '../sessions/session.js';
import type { End } from './carry.js';
import { type AutomationContext, RETRY_MS, wakeBy } from './context.js';
import { advance, parseTiming, type Timing } from './firing.js';
import type { Relays } from './relays.js';
import { Table } from './table.js';

interface Stored extends Pick<Schedule, 'id' | 'sessionId' | 'fired' | 'skipped' | 'error' | 'createdAt'> {
  /** Of all that the id stands for. */
  digest: string;
  request: Request;
  timing: Timing;
  lastSendId: string | null;
  replyTo: End | null;
}

const MAX_PER_SESSION = 1000;
const dueAt = ({ timing }: Stored) => timing.nextAt ?? Number.POSITIVE_INFINITY;

export class Schedules {
  private readonly table: Table<Stored>;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: AutomationContext,
    private readonly relays: Relays,
  ) {
    // A timer whose send was refused stays in the list, with its text, until someone removes it.
    this.table = new Table<Stored>(context.store, 'schedules', ({ timing, error }) => timing.nextAt !== null || error !== null);
  }

  /** Fires what is due, and sleeps until the next. */
  review(): void {
    this.close();
    let wakeAt: number;
    try {
      for (const schedule of this.soonestFirst()) this.fireIfDue(schedule);
      wakeAt = this.soonestFirst()[0]?.timing.nextAt ?? Number.NaN;
    } catch (error) {
      this.context.onError(error);
      wakeAt = Date.now() + RETRY_MS;
    }
    if (wakeAt) this.timer = wakeBy(wakeAt, () => this.review());
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private soonestFirst(session?: Session): Stored[] {
    const open = [...this.table.open.values()];
    return open.filter(({ sessionId }) => !session || sessionId === session.id).sort((a, b) => dueAt(a) - dueAt(b));
  }

  private fireIfDue(schedule: Stored): void {
    const session = this.context.sessions.withId(schedule.sessionId);
    if (!session) return this.table.delete(schedule.id);
    const { due, timing } = advance(schedule.timing, Date.now());
    if (timing === schedule.timing) return;
    const after = { ...schedule, ...(due !== undefined && this.fire(schedule, session, due)), timing };
    this.table.save(timing.nextAt === null && !after.error ? { ...after, request: { text: '' } } : after);
    session.poke();
  }

  private fire(schedule: Stored, session: Session, due: number): Partial<Stored> {
    const { id, request, timing, lastSendId, replyTo, fired, skipped } = schedule;
    const { delivery } = this.context;
    const sendId = timing.cron === null ? id : derivedId(id, new Date(due).toISOString().replace('.000', ''));
    const waits = (last: string) => delivery.find(last)?.state === 'queued' || this.relays.stateOf(last) === 'delivering';
    // One whose send is stored was cut short by a crash or a full disk, and is completed.
    if (lastSendId !== null && waits(lastSendId) && !delivery.find(sendId)) return { skipped: skipped + 1 };
    try {
      delivery.enqueue(session, { ...request, id: sendId });
      const from = { id: session.id, host: LOCAL_HOST, address: session.address };
      if (replyTo && !this.relays.stateOf(sendId)) this.relays.add(sendId, from, replyTo, request.hopsLeft ?? 0);
      return { fired: fired + 1, lastSendId: sendId, error: null };
    } catch (error) {
      if (error instanceof SignalboxError) return { skipped: skipped + 1, error: error.message };
      throw error;
    }
  }

  create(session: Session, given: Request & Parameters<typeof parseTiming>[0], replyTo: End | null): Schedule {
    const { id = randomUUID(), in: delay, at, cron, timeZone, ...request } = given;
    const digest = createHash('sha256')
      .update(
        JSON.stringify([
          session.id,
          request.text,
          request.command,
          request.model,
          request.verify,
          delay,
          at,
          cron,
          timeZone,
          replyTo?.id,
        ]),
      )
      .digest('hex');
    const earlier = this.table.get(id);
    if (earlier?.digest === digest) return this.describe(earlier);
    if (earlier || this.context.delivery.find(id)) {
      const message = `The id ${id} belongs to another ${earlier ? 'schedule' : 'send'}. Nothing was scheduled.`;
      throw new SignalboxError('id-conflict', message, 'A new schedule needs a new id.');
    }
    const timing = parseTiming(given, Date.now());
    this.context.delivery.check(session, request);
    if (this.soonestFirst(session).length >= MAX_PER_SESSION) {
      const hint = 'End some with `signalbox schedule rm`.';
      throw new SignalboxError(
        'queue-full',
        `${session.address} has ${MAX_PER_SESSION} schedules. This one was not stored.`,
        hint,
      );
    }
    const schedule = this.table.save({
      ...{ id, sessionId: session.id, digest, request, timing, replyTo, createdAt: new Date().toISOString() },
      ...{ fired: 0, skipped: 0, error: null, lastSendId: null },
    });
    this.review();
    session.poke();
    return this.describe(schedule);
  }

  list(sessions: Session[]): Schedule[] {
    const ids = new Set(sessions.map(({ id }) => id));
    return this.soonestFirst().flatMap((schedule) => (ids.has(schedule.sessionId) ? this.describe(schedule) : []));
  }

  nextFiring(session: Session): string | null {
    const at = this.soonestFirst(session)[0]?.timing.nextAt;
    return at ? new Date(at).toISOString() : null;
  }

  delete(id: string): Schedule {
    const { delivery, sessions } = this.context;
    const schedule = this.table.get(id);
    if (!schedule)
      throw new SignalboxError(
        'schedule-not-found',
        `There is no schedule ${id}.`,
        'See `signalbox schedule ls`. One on another host needs --host.',
      );
    const { lastSendId, timing } = schedule;
    // For a timer that has gone in, this says that it is too late.
    if (lastSendId !== null && (timing.nextAt === null || delivery.find(lastSendId)?.state === 'queued'))
      delivery.cancel(lastSendId);
    this.table.delete(id);
    this.review();
    sessions.withId(schedule.sessionId)?.poke();
    return { ...this.describe(schedule), nextAt: null };
  }

  onDelete(session: Session): void {
    for (const { id } of this.soonestFirst(session)) this.table.delete(id);
  }

  private describe({ digest: _, request, timing: { cron, timeZone, nextAt }, lastSendId, ...facts }: Stored): Schedule {
    const receipt = (lastSendId !== null && this.context.delivery.find(lastSendId)) || null;
    return {
      ...facts,
      address: this.context.sessions.withId(facts.sessionId)?.address ?? receipt?.address ?? '',
      host: LOCAL_HOST,
      replyTo: facts.replyTo?.address ?? null,
      text: [...request.text.slice(0, 400)].slice(0, 200).join(''),
      ...{ cron, timeZone, receipt },
      nextAt: nextAt === null ? null : new Date(nextAt).toISOString(),
    };
  }
}
