import { expect, test } from 'vitest';
import { duration } from './options.js';

test('a length of time is seconds, or amounts with units as --in takes them', () => {
  expect(['30', '.5', '250ms', '1.5 m', '1h30m', '1d 2h'].map(duration)).toEqual([
    30_000, 500, 250, 90_000, 5_400_000, 93_600_000,
  ]);
  for (const text of ['', '0', '-1', 'h', '1h30', '1.2.3s', '1w', '1h or so', '24d1s'])
    expect(() => duration(text), text).toThrow();
});
