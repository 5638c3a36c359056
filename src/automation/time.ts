// What a person may type as a time. Pure. A time that could mean two moments is refused.
import { SignalboxError } from '../protocol/errors.js';

const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
/** Further off than this is a slip of the finger. */
const FURTHEST_MS = 3660 * DAY_MS;

const EXAMPLES = {
  in: 'Give an amount and a unit, such as 90s, 20m, 1h30m or 2d.',
  at: 'Give a time such as 17:30, 9am, "tomorrow 08:00", "2031-03-01 09:00" or 2031-03-01T09:00+01:00.',
  cron: 'Give minute, hour, day, month and weekday, such as "0 3 * * *" or "*/15 9-17 * * MON-FRI", or @daily.',
};

export const unclear = (kind: keyof typeof EXAMPLES, typed: string, why: string) =>
  new SignalboxError('invalid-time', `${JSON.stringify(typed)} ${why}.`, EXAMPLES[kind]);

/** The zone's proper name. With none, this machine's. */
export function parseZone(timeZone: string | undefined): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone ?? 'UTC';
  } catch {
    const hint = 'Give one such as Europe/Berlin, America/New_York or UTC.';
    throw new SignalboxError('invalid-time', `${JSON.stringify(timeZone)} is not a time zone.`, hint);
  }
}

/** In milliseconds. */
export function parseDelay(typed: string): number {
  const text = typed.trim();
  if (!/^(\d+(\.\d+)? ?[smhd] ?)+$/.test(text)) throw unclear('in', typed, 'is not a length of time');
  const parts = [...text.matchAll(/([\d.]+) ?(\w)/g)].map(([, amount, unit = '']) => Number(amount) * (UNIT_MS[unit] ?? 0));
  const ms = Math.round(parts.reduce((sum, part) => sum + part));
  if (ms <= 0 || ms > FURTHEST_MS) throw unclear('in', typed, 'is not between now and ten years from now');
  return ms;
}

/** `+01:00`, `-0530` or `+01`, in milliseconds. Text with no such offset is UTC. */
function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** A wall time is what a zone's clocks show, counted as if it were UTC. */
function clocksOf(timeZone: string) {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (moment: number) => offsetIn(format.format(moment));
  const wallAt = (moment: number) => moment + offsetAt(moment);
  /** By the offset of the day before, and of the day after. */
  const guesses = (wall: number) => [wall - offsetAt(wall - DAY_MS), wall - offsetAt(wall + DAY_MS)] as const;
  /** None for a wall time that the clocks skip, and two for one that they repeat. */
  const momentsOf = (wall: number) => [...new Set(guesses(wall))].filter((moment) => wallAt(moment) === wall);
  return { wallAt, momentsOf };
}

const MOMENT =
  /^(?:(?<day>today|tomorrow) +|(?<date>\d{4}-\d\d-\d\d)(?:t| +))?(?<hour>\d\d?)(?::(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?)? ?(?<half>am|pm)? ?(?<offset>z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?$/;

/** The moment that a time means. One with no day is the next such time. */
export function parseMoment(typed: string, now: number, timeZone: string): number {
  const refuse = (why: string) => unclear('at', typed, why);
  const { day, date, hour, minute, second = 0, half, offset } = MOMENT.exec(typed.trim().toLowerCase())?.groups ?? {};
  const hours = Number(hour);
  if (!(half ? hours >= 1 && hours <= 12 : minute && hours <= 23) || (offset && !date)) throw refuse('is not a clear time');
  const hoursOfDay = half ? (hours % 12) + (half === 'pm' ? 12 : 0) : hours;
  const time = Math.round(((hoursOfDay * 60 + Number(minute ?? 0)) * 60 + Number(second)) * 1000);

  const { wallAt, momentsOf } = clocksOf(timeZone);
  const today = Math.floor(wallAt(now) / DAY_MS) * DAY_MS;
  const isTomorrow = day ? day === 'tomorrow' : today + time <= wallAt(now);
  const midnight = date ? Date.parse(date) : today + (isTomorrow ? DAY_MS : 0);
  if (date && !new Date(midnight).toJSON()?.startsWith(date)) throw refuse('is not a day of the calendar');

  const [moment, again] = offset ? [midnight + time - offsetIn(offset)] : momentsOf(midnight + time);
  if (moment === undefined) throw refuse(`does not happen in ${timeZone}: the clocks skip it`);
  if (again !== undefined) throw refuse(`happens twice in ${timeZone}, so it needs a date and an offset`);
  if (moment <= now) throw refuse('has passed');
  if (moment > now + FURTHEST_MS) throw refuse('is over ten years from now');
  return moment;
}
