import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawingOf } from './drawing.js';

const DRAWN = [
  'text',
  '\r\n',
  '\x07',
  '\xc2\xa3',
  '\xe6\xbc\xa2',
  '\x1b[1;38:2::1:2:3m',
  '\x1b[?1049h',
  '\x1b[2 q',
  '\x1b(0',
  '\x1bM',
];
const DROPPED = [
  ...[
    '\x1b[c',
    '\x1b[>0q',
    '\x1b[6n',
    '\x1b[?u',
    '\x1b[>1u',
    '\x1b[?2026$p',
    '\x1b[8;5;5t',
    '\x1b[?1004h',
    '\x1b[?2004l',
    '\x1bZ',
  ],
  ...['\x05', '\xc2\x9b', '\x1b]52;c;eA==\x07', '\x1b]11;?\x1b\\', '\x1bP+q54\x1b\\', '\x1bkname\x1b\\'],
];

function inChunks(chunks: string[]) {
  let rest = '';
  return chunks
    .map((chunk) => {
      const { drawing, unfinished } = drawingOf(rest + chunk);
      rest = unfinished;
      expect(rest.length).toBeLessThanOrEqual(128);
      return drawing;
    })
    .join('');
}

test('what draws is kept and the rest dropped, wherever the output is cut', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...DRAWN, ...DROPPED)), fc.integer({ min: 1, max: 30 }), (parts, size) => {
      const chunks = parts.join('').match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];
      expect(inChunks(chunks)).toBe(parts.filter((part) => DRAWN.includes(part)).join(''));
    }),
  );
});

test('dropping a sequence never joins its neighbours into another', () => {
  const piece = fc.constantFrom('\x1b', '[', ']', '6', 'n', 'c', '?', '\xc2', '\x9b', '\x07', '\x18', '\n', ...DROPPED);
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      const once = inChunks(pieces);
      expect(drawingOf(once)).toEqual({ drawing: once, unfinished: '' });
    }),
  );
});

test('a sequence that never ends is not stored', () => {
  expect(inChunks(['\x1b]', 'x'.repeat(9999), '\x07a\x1b[', '1'.repeat(9999), 'mb'])).toBe('ab');
});
