import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineSplitter } from './lines.js';
import { cleanText, closest, shellWord } from './text.js';

test('a prompt either comes out free of control characters, or is refused', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '漢', '🙂', '\n', '\r\n', '\r', '\t', '\x1b', '\x9b', '\0', '\ud800') });
  fc.assert(
    fc.property(text, (raw) => {
      const plain = raw.replaceAll('\r\n', '\n');
      if (/^[a漢🙂\n\t]*$/u.test(plain) && plain.trim()) expect(cleanText(`\ufeff${raw}`)).toBe(plain);
      else expect(() => cleanText(raw)).toThrow(expect.objectContaining({ code: 'invalid-prompt' }));
    }),
    { numRuns: 1000 },
  );
});

test('the limit of 1 MB counts bytes', () => {
  expect(cleanText('é'.repeat(512 * 1024))).toHaveLength(512 * 1024);
  expect(() => cleanText('é'.repeat(512 * 1024 + 1))).toThrow('1048578 bytes');
});

test('a shell reads any quoted word back as it was', () => {
  const words = fc.sample(fc.string({ unit: fc.constantFrom(...'a \n\'"\\$`*~#;&|<>(){}!=漢') }), 300);
  const output = execFileSync('/bin/sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`], {
    encoding: 'utf8',
    env: {},
  });
  expect(output.split('\0').slice(0, -1)).toEqual(words);
});

test('a suggestion is near, or there is none', () => {
  expect(['fxi', 'dep', 'unrelated'].map((typed) => closest(typed, ['deploy', 'fix']))).toEqual(['fix', 'deploy', undefined]);
});

test('lines come out the same wherever the stream is cut, and a long one costs only itself', () => {
  const line = fc.string({ unit: fc.constantFrom('a', '\u2028', '\r', '🙂'), maxLength: 12 });
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 30 }), (lines, size) => {
      const seen = [];
      const split = lineSplitter((bytes) => seen.push(bytes.toString()), {
        maxBytes: 16,
        onOverflow: () => seen.push('too long'),
      });
      const stream = Buffer.from(lines.map((text) => `${text}\n`).join(''));
      for (let at = 0; at < stream.length; at += size) split(stream.subarray(at, at + size));
      expect(seen).toEqual(lines.map((text) => (Buffer.byteLength(text) > 16 ? 'too long' : text)));
    }),
  );
});
