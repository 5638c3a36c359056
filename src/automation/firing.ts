// When a schedule fires. Pure.
import { SignalboxError } from '../protocol/errors.js';
import { parseDelay, parseMoment, parseZone, unclear } from './time.js';

export interface Timing {
  cron: string | null;
  timeZone: string;
  /** Null once there is no firing left. */
  nextAt: number | null;
  /** What the clock showed when `nextAt` was worked out. */
  plannedAt: number;
}

/** As in cron: a clock that goes back by more than this was wrong before, and is not waited for. */
const CORRECTION_MS = 3 * 3_600_000;

/** The first firing after a moment. A wall time that the clocks repeat fires the first time; one that they skip, an hour on. */
export function nextFiring(cron: string, timezone: string, after: number): number | null {
  const { Cron } = require('croner') as typeof import('croner');
  const pattern = new Cron(cron, { timezone, mode: '5-or-6-parts' });
  let next = pattern.nextRun(new Date(after));
  // From within the second pass of a repeated hour, the library answers with times of the first.
  while (next && next.getTime() <= after) next = pattern.nextRun(next);
  return next?.getTime() ?? null;
}

function firstFiring(cron: string, timeZone: string, now: number): number {
  let first: number | null;
  try {
    // The library would take text with a colon for a date.
    if (!/^(@\w+|[^\s:]+(\s+[^\s:]+){4,5})$/.test(cron)) throw new Error('it must have five fields, or six with seconds first');
    first = nextFiring(cron, timeZone, now);
  } catch (error) {
    throw unclear('cron', cron, `is not a cron expression: ${(error as Error).message.replace(/^Cron\w+: |\.$/g, '')}`);
  }
  if (first === null) throw unclear('cron', cron, 'never fires');
  return first;
}

export function parseTiming(typed: Partial<Record<'in' | 'at' | 'cron' | 'timeZone', string | undefined>>, now: number): Timing {
  if ([typed.in, typed.at, typed.cron].filter((text) => text !== undefined).length !== 1)
    throw new SignalboxError('invalid-time', 'A schedule takes exactly one of in, at and cron.');
  const timeZone = parseZone(typed.timeZone);
  const timing = { cron: typed.cron?.trim() ?? null, timeZone, plannedAt: now };
  if (timing.cron !== null) return { ...timing, nextAt: firstFiring(timing.cron, timeZone, now) };
  return { ...timing, nextAt: typed.at === undefined ? now + parseDelay(typed.in ?? '') : parseMoment(typed.at, now, timeZone) };
}

/** The firing that is due now, if one is, and the timing from then on. However many were missed, one is due. */
export function advance(timing: Timing, now: number): { due: number | undefined; timing: Timing } {
  const { cron, timeZone, nextAt, plannedAt } = timing;
  const due = nextAt !== null && nextAt <= now ? nextAt : undefined;
  if (due === undefined && (cron === null || now >= plannedAt - CORRECTION_MS)) return { due, timing };
  return { due, timing: { cron, timeZone, nextAt: cron === null ? null : nextFiring(cron, timeZone, now), plannedAt: now } };
}
