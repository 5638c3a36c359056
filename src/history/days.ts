// The days of a time zone, for usage that is summed by the slot.
import { SignalboxError } from '../protocol/errors.js';
import { SLOT_MS } from './calls.js';

export const SLOTS_A_DAY = 86_400_000 / SLOT_MS;

export interface Calendar {
  dayOf(slot: number): string;
  /** How many slots the zone is ahead of UTC, at any time in these days since 1970. */
  offsetsOn(days: number[]): number[];
}

function clockOf(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    // Swedish writes dates as ISO 8601 does.
    return new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  } catch {
    throw new SignalboxError('invalid-params', `There is no time zone "${timeZone}".`, 'Give one such as Europe/Paris.');
  }
}

export function calendarOf(timeZone: string | undefined): Calendar {
  const clock = clockOf(timeZone);
  const offsetAt = (slot: number) => Math.round(Date.parse(`${clock.format(slot * SLOT_MS)}Z`) / SLOT_MS) - slot || 0;
  return {
    dayOf: (slot) => clock.format(slot * SLOT_MS).replace(/ .*/, ''),
    offsetsOn(days) {
      const midnights = new Set(days.flatMap((day) => [day, day + 1]));
      return [...new Set([...midnights].map((day) => offsetAt(day * SLOTS_A_DAY)))].sort();
    },
  };
}
