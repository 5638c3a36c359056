import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitted } from './views.js';

test('texts that fit stay whole; others are cut to the budget, the longest first, and say so', () => {
  const budget = 4000;
  fc.assert(
    fc.property(fc.array(fc.nat(3000), { maxLength: 8 }), (lengths) => {
      const texts = lengths.map((length) => 'x'.repeat(length));
      const kept = fitted(texts, budget).map((text, index) => {
        const [, start = '', rest = 0] = /^(x*)(?:\n\[(\d+) more .*\])?$/.exec(text) ?? [];
        expect(start.length + Number(rest)).toBe(lengths[index]);
        expect(start.length).toBeGreaterThanOrEqual(Math.min(lengths[index] ?? 0, Math.floor(budget / lengths.length)));
        return start;
      });
      expect(kept.join('').length).toBeLessThanOrEqual(budget);
      if (texts.join('').length <= budget) expect(kept).toEqual(texts);
    }),
  );
});
