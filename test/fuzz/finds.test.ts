// What hostile input has broken. Where it was slow, the input is so long that the old way would outlast the test's deadline.
import { expect, test } from 'vitest';
import { SignalboxError } from '../../src/protocol/errors.js';
import { closest } from '../../src/protocol/text.js';
import { unstyled } from '../../src/terminal/screen.js';
import { factsOf } from '../../src/tools/claude/rows.js';
import { entriesOf as geminiEntries } from '../../src/tools/gemini/rows.js';
import { normalise, pasteOf } from '../../src/tools/gemini/typing.js';
import { describeCall, usageOf } from '../../src/tools/opencode/facts.js';

const long = (unit) => `a${unit.repeat(2 ** 21 / unit.length)}b`;
const promptOf = (content) => factsOf({ type: 'user', message: { content } })[0].text;
const pasted = (id, text) => `\n\n<pasted_content id="${id}">\n${text}\n</pasted_content id="${id}">\n`;

test('a long run of spaces holds up neither a screen nor a prompt', () => {
  expect(unstyled(`${long(' ')}  `) === long(' ')).toBe(true);
  expect(normalise(pasteOf(long(' '), false, ['/a.png', '/b c.png']))).toBe('a b');
});

test('line ends and unclosed tags do not hold up a transcript', () => {
  for (const text of [
    long('\n'),
    `${long('<pasted_content id="a">\n')}</pasted_content id="b">`,
    `<task-notification>${long('<summary>')}`,
  ])
    expect(promptOf(text) === text).toBe(true);
  expect(promptOf(`a${pasted('x', `b${pasted('y', 'c')}d`)}e${pasted('x', 'f')}${pasted('z', '')}`)).toBe(
    `ab${pasted('y', 'c')}def`,
  );
});

test("a call's input may be nested to any depth", () => {
  const args = JSON.parse(`{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`);
  expect(describeCall('read', args)).toMatch(/^read: /);
  expect(geminiEntries({ type: 'gemini', toolCalls: [{ name: 'read', args }] })).toMatchObject([{ kind: 'call' }]);
});

test('a field of the wrong kind does not reach the index', () => {
  expect([{ customTitle: {} }, { cwd: [] }].flatMap(factsOf)).toEqual([]);
  expect(usageOf({ created: Infinity }, 'm', {})).toMatchObject([{ at: 0 }]);
});

test('a huge mistake gets no guess, and is not quoted whole', () => {
  expect(closest('x'.repeat(2 ** 25), Array(100).fill('reviewer'))).toBeUndefined();
  expect(new SignalboxError('invalid-params', long('x')).message.length).toBeLessThan(5000);
});
