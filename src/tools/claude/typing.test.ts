import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chunksOf } from './typing.js';

test('chunks join to the text, and none would be wrapped, attached or cut inside a character', () => {
  const piece = fc.constantFrom(
    'a',
    ' ',
    '\n',
    '\n\n\n',
    '\u2028',
    '🙂',
    '/tmp/x.png',
    '.JPEG',
    'long'.repeat(90),
    '🙂'.repeat(333),
  );
  const property = fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
    const chunks = chunksOf(pieces.join(''));
    expect(chunks.join('')).toBe(pieces.join(''));
    for (const chunk of chunks) {
      expect(chunk.length <= 700 && chunk.split(/[\n\u2028]/).length <= 3 && chunk.isWellFormed()).toBe(true);
      expect(chunk).not.toMatch(/\.(png|jpeg)\b/i);
    }
  });
  fc.assert(property, { numRuns: 500 });
});
