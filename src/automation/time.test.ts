import fc from 'fast-check';
import { expect, test } from 'vitest';
import { advance, nextFiring, parseTiming } from './firing.js';
import { parseDelay, parseMoment } from './time.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const NOW = Date.parse('2030-06-15T12:00Z');
/** Moments at which a zone's clocks change: forward and back, by an hour and by half of one, and at midnight. */
const CHANGES = [
  ['America/New_York', '2030-03-10T07:00Z'],
  ['America/New_York', '2030-11-03T06:00Z'],
  ['Europe/Berlin', '2030-03-31T01:00Z'],
  ['Europe/Berlin', '2030-10-27T01:00Z'],
  ['Australia/Lord_Howe', '2030-04-06T15:00Z'],
  ['Australia/Lord_Howe', '2030-10-05T15:30Z'],
  ['America/Santiago', '2030-04-07T03:00Z'],
  ['America/Santiago', '2030-09-08T04:00Z'],
].map(([timeZone, at]) => ({ timeZone, at: Date.parse(at) }));

const wall = (moment, timeZone) => new Date(moment).toLocaleString('sv', { timeZone });
const refusal = (parse) => {
  try {
    return void parse();
  } catch (error) {
    expect(error).toMatchObject({ code: 'invalid-time', hint: expect.stringContaining('such as') });
    return error.message;
  }
};

test.each([
  ['17:30', '2030-06-15T15:30Z'],
  ['14:00', '2030-06-16T12:00Z'],
  ['9am', '2030-06-16T07:00Z'],
  ['12am', '2030-06-15T22:00Z'],
  ['12:15 PM', '2030-06-16T10:15Z'],
  ['tomorrow 17:30', '2030-06-16T15:30Z'],
  ['2031-01-01 09:00', '2031-01-01T08:00Z'],
  ['2030-10-27T02:30+01:00', '2030-10-27T01:30Z'],
  ['2031-01-01T09:00:05.250Z', '2031-01-01T09:00:05.250Z'],
  ['2031-01-01T09:00-0530', '2031-01-01T14:30Z'],
])('--at %s is %s in Berlin', (typed, meant) => {
  expect(parseMoment(typed, NOW, 'Europe/Berlin')).toBe(Date.parse(meant));
});

test.each([
  ...['', '9', '24:00', '13pm', '0am', '9:60', '03/04', 'tomorrow', 'noonish', '2031-01-01', '9:00Z'].map((typed) => [
    typed,
    'clear',
  ]),
  ['2031-02-29 09:00', 'calendar'],
  ['2031-13-01 09:00', 'calendar'],
  ['today 08:00', 'passed'],
  ['2031-03-30 02:30', 'skip'],
  ['2030-10-27 02:30', 'twice'],
  ['2310-01-01 09:00', 'ten years'],
])('--at "%s" is refused with examples', (typed, why) => {
  expect(refusal(() => parseMoment(typed, NOW, 'Europe/Berlin'))).toContain(why);
});

test('a wall time gives back the moment that shows it, unless two do', () => {
  const property = fc.property(fc.constantFrom(...CHANGES), fc.integer({ min: -180, max: 180 }), ({ timeZone, at }, minutes) => {
    const moment = at + minutes * MINUTE;
    const parse = () => parseMoment(wall(moment, timeZone), at - DAY, timeZone);
    const repeats = [-60, -30, 30, 60].some((shift) => wall(moment + shift * MINUTE, timeZone) === wall(moment, timeZone));
    if (repeats) expect(refusal(parse)).toContain('twice');
    else expect(parse()).toBe(moment);
  });
  fc.assert(property, { numRuns: 300 });
});

test('any text is a time in the future, or is refused with examples', () => {
  const part = fc.constantFrom(...'0 1 12 30 59 : : - . T Z + am pm m h d s today 2031-02-28 é'.split(' '), ' ');
  const text = fc.oneof(fc.string({ unit: part, maxLength: 7 }), fc.string());
  const property = fc.property(fc.constantFrom('in', 'at', 'cron'), text, (kind, typed) => {
    let nextAt = Number.NaN;
    if (!refusal(() => ({ nextAt } = parseTiming({ [kind]: typed, timeZone: 'Asia/Kathmandu' }, NOW))))
      expect(nextAt).toBeGreaterThan(NOW);
  });
  fc.assert(property, { numRuns: 1000 });
});

test('a delay is the sum of its parts, and a bare number is unclear', () => {
  const property = fc.property(fc.nat(99), fc.nat(99), fc.integer({ min: 1, max: 999 }), (days, hours, minutes) => {
    expect(parseDelay(`${days}d${hours}h ${minutes}m`)).toBe(days * DAY + hours * HOUR + minutes * MINUTE);
    expect(refusal(() => parseDelay(`${minutes}`))).toBeDefined();
  });
  fc.assert(property);
});

test.each(['* * *', '61 * * * *', '0 0 30 2 *', '@reboot', '2031-01-01T00:00:00', ''])('--cron "%s" is refused', (cron) => {
  expect(refusal(() => parseTiming({ cron }, NOW))).toBeDefined();
});

/** The firings of a daemon that wakes when the clock shows these times. */
function firings(timing, clock) {
  return clock.flatMap((now) => {
    const step = advance(timing, now);
    timing = step.timing;
    return step.due === undefined ? [] : { due: step.due, now };
  });
}

test('a daily schedule fires once a day through a change of the clocks', () => {
  const times = fc.record({ hour: fc.constantFrom(0, 1, 2, 3, 23), minute: fc.constantFrom(0, 15, 30, 45) });
  const property = fc.property(fc.constantFrom(...CHANGES), times, ({ timeZone, at }, { hour, minute }) => {
    const start = at - 2.5 * DAY;
    const clock = Array.from({ length: 5 * 96 }, (_, n) => start + (n + 1) * 15 * MINUTE);
    const fired = firings(parseTiming({ cron: `${minute} ${hour} * * *`, timeZone }, start), clock);
    expect(fired).toHaveLength(5);
    expect(new Set(fired.map(({ due }) => wall(due, timeZone).slice(0, 10))).size).toBe(5);
    const late = fired.filter(({ due }) => !wall(due, timeZone).endsWith(`${hour}:${String(minute).padStart(2, '0')}:00`));
    for (const { due } of late) expect(due - at).toSatisfy((ms) => ms >= 0 && ms < HOUR);
  });
  fc.assert(property, { numRuns: 120 });
});

test('the next firing is never in the past, also inside a repeated hour', () => {
  const cron = fc.constantFrom('* * * * *', '*/20 * * * *', '30 1,2,23 * * *');
  const property = fc.property(
    fc.constantFrom(...CHANGES),
    cron,
    fc.integer({ min: -HOUR, max: HOUR }),
    ({ timeZone, at }, one, ms) => {
      expect(nextFiring(one, timeZone, at + ms)).toBeGreaterThan(at + ms);
    },
  );
  fc.assert(property);
});

test('however the clock stalls, jumps or is set back, no firing is early or repeated, and misses make one', () => {
  const steps = fc.array(fc.oneof(fc.integer({ min: -170, max: 170 }), fc.integer({ min: 0, max: 10_000 })), { maxLength: 25 });
  const property = fc.property(steps, (minutes) => {
    let latest = NOW;
    const clock = minutes.map((step) => {
      const now = latest + step * MINUTE;
      latest = Math.max(latest, now);
      return now;
    });
    const fired = firings(parseTiming({ cron: '0 * * * *', timeZone: 'UTC' }, NOW), clock);
    const newHour = (now, n) => Math.floor(now / HOUR) > Math.floor(Math.max(NOW, ...clock.slice(0, n)) / HOUR);
    expect(fired.map(({ now }) => now)).toEqual(clock.filter(newHour));
    expect(new Set(fired.map(({ due }) => due)).size).toBe(fired.length);
    for (const { due, now } of fired) expect(due).toBeLessThanOrEqual(now);
    expect(firings(parseTiming({ in: '1h' }, NOW), clock)).toHaveLength(Number(latest >= NOW + HOUR));
  });
  fc.assert(property);
});

test('a schedule goes on after a clock that was a year ahead is put right', () => {
  const fired = firings(parseTiming({ cron: '@hourly', timeZone: 'UTC' }, NOW), [
    NOW + 365 * DAY,
    NOW + MINUTE,
    NOW + HOUR,
    NOW + 2 * HOUR,
  ]);
  // The first two share their time, and so the id of their send.
  expect(fired.map(({ due }) => due)).toEqual([NOW + HOUR, NOW + HOUR, NOW + 2 * HOUR]);
});
