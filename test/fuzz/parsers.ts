// What users, tmux and other hosts hand to our parsers, and what must hold of each result.
import assert from 'node:assert/strict';
import { parseTiming } from '../../src/automation/firing.js';
import { checkPattern, judge } from '../../src/automation/patterns.js';
import { plainText } from '../../src/automation/plain.js';
import { parseConfig } from '../../src/daemon/config.js';
import { createCall } from '../../src/gateway/calls.js';
import { createDispatch } from '../../src/gateway/dispatch.js';
import { matchExpression, parseQuery, snippetOf } from '../../src/history/words.js';
import { drawingOf } from '../../src/protocol/drawing.js';
import { formatLink, parseLink } from '../../src/protocol/invitation.js';
import { addressOf, resolveTarget, splitRef } from '../../src/protocol/keys.js';
import { lineSplitter } from '../../src/protocol/lines.js';
import { methods } from '../../src/protocol/methods.js';
import { cleanText, closest } from '../../src/protocol/text.js';
import { Control, script, unescaped } from '../../src/terminal/control.js';
import { pressCommands } from '../../src/terminal/keys.js';
import { spansOf, unstyled } from '../../src/terminal/screen.js';
import type { Target } from './runner.js';

const ESCAPES = ['\x1b[', '\x1b', '\x1b]', '\x1bP', '\x07', '\x1b\\', '?', ';', '38;5;', 'm', 'h', '\xc2', '\r'];
const JSON_PIECES = ['{"jsonrpc":"2.0","id":1,"method":"hello"', '{', '}', '[', ']', '"', '\\', ',', '"a":', '1,', 'null'];

function inChunks(text: string, size: number, take: (chunk: Buffer) => void): void {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) take(bytes.subarray(at, at + size));
}

// Its process says nothing, and the fuzzer speaks in its place.
const control = new Control('/bin/sh', ['-c', 'cat >/dev/null'], () => undefined);
const call = createCall(
  {},
  () => undefined,
  async () => ({}),
);

async function answerTo(message: string): Promise<void> {
  const unforeseen = [];
  const answer = await createDispatch(call, (error) => unforeseen.push(error))(Buffer.from(message), { via: 'socket' });
  assert.deepEqual(unforeseen, []);
  assert((JSON.parse(answer ?? '{}').error?.message ?? '').length < 5000, 'an error repeats its input at length');
}

export const PARSERS: Record<string, Target> = {
  'control mode': {
    tokens: ['%begin 1 2 1\n', '%end 1 2 1\n', '%error 1 2 1\n', '%end 9 9 0\n', '%output %1 ', '%exit\n', '\\033', '\r'],
    async run(text, pick) {
      const answered = control.run(['capture-pane']);
      const block = (n, body) => `%begin 9 ${n} 1\n${body}\n%end 9 ${n} 1\n`;
      const stream = `%output %1 x\n${block(8, text)}${block(9, control.sentinel)}`;
      inChunks(stream, pick([61, 4096, 65_536]), (chunk) => control.child.stdout.emit('data', chunk));
      assert.equal((await answered).join('\n'), text.toWellFormed());
    },
  },
  'tmux escapes': {
    tokens: ['\\', '\\134', '"', '$', '~', ';', '\x1b[200~', '\x1b[201~'],
    run(text) {
      assert.equal(unescaped(script([text]).slice(1, -1)), text);
      for (const command of pressCommands(text, '%1', [])) assert(!command.join().includes('\0'));
    },
  },
  'pane output': {
    tokens: ESCAPES,
    run(text) {
      const { drawing, unfinished } = drawingOf(Buffer.from(text).toString('latin1'));
      assert(unfinished.length <= 128 && !/\x1b[\]P]/.test(drawing));
    },
  },
  styles: { tokens: ESCAPES, run: (text) => [unstyled(text), spansOf(text)] },
  'plain text': { tokens: ESCAPES, run: (text) => assert.doesNotMatch(plainText(text), /[\x1b\r\0]/) },
  prompts: { tokens: ['\r\n', '\ufeff', '\t', '\x7f'], run: (text) => [closest(text, ['main', 'review']), cleanText(text)] },
  keys: {
    tokens: ['agent:', 'agent', ':', '@', 'global', 'İ', '\u202e', '.'],
    run(text) {
      const target = resolveTarget({ key: text });
      assert.deepEqual(resolveTarget({ key: addressOf(target.key, target.host) }), target);
    },
  },
  refs: { tokens: ['tool:', '@', '/', ':', '@a/'], run: (text) => assert(text.includes(splitRef(text).ref)) },
  'pairing links': {
    tokens: ['https://a', 'nats://', '/', '#pair=', `#pair=c.${'f'.repeat(43)}`, '.', ':', '@', '['],
    run: (text) => assert.equal(parseLink(formatLink(parseLink(text))).code, parseLink(text).code),
  },
  lines: {
    tokens: ['\r\n', '\u2028', 'x'.repeat(99)],
    run(text, pick) {
      const lines = [];
      const split = lineSplitter((line) => lines.push(`${line}`), { maxBytes: 100, onOverflow: () => lines.push(null) });
      inChunks(`${text}\n`, pick([3, 101, 65_536]), split);
      const expected = text.toWellFormed().split('\n');
      assert.deepEqual(
        lines,
        expected.map((line) => (Buffer.byteLength(line) > 100 ? null : line)),
      );
    },
  },
  messages: { tokens: JSON_PIECES, run: answerTo },
  parameters: {
    tokens: ['agent:', '@', 'https://', '-', '=', '2026-01-01T'],
    run(text, pick) {
      const method = pick(Object.keys(methods));
      const { shape } = methods[method].params;
      const value = pick([text, text, [text], { [text]: text }, [...text], null, 1e308]);
      const params = { ...('key' in shape && { key: 'a' }), [pick([...Object.keys(shape), text])]: value };
      return answerTo(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
    },
  },
  queries: {
    tokens: ['"', '“', '*', 'NEAR(', '-', 'ß', 'a ', '\ufdfa'],
    run(text) {
      const phrases = parseQuery(text.slice(0, 200));
      for (const phrase of phrases) assert.match(matchExpression(phrase), /^"[^"]+"\*?$/);
      // The index cuts a text into passages.
      const { snippet, highlights } = snippetOf(text.slice(0, 16_000), phrases);
      for (const [from, to] of highlights) assert(from >= 0 && from <= to && to <= snippet.length);
    },
  },
  patterns: {
    tokens: ['npm ', '*', "'", '"', 'edit:', '..', '/', '-', '=', ';'],
    run(text, pick) {
      const pattern = text.slice(0, 1000);
      const action = pick([{ kind: 'command', command: text }, { kind: 'edit', path: `/p/${text}` }, undefined]);
      judge({ allow: [pattern, '*', 'edit:*'], deny: [], stopOn: ['rm *'] }, action, '/p', text);
      checkPattern(pattern);
    },
  },
  times: {
    tokens: ['* ', '*/', '1s', '0', '9:00', 'tomorrow ', '2030-02-30', '-', ',', 'L', '#', '.'],
    run: (text, pick) => parseTiming({ [pick(['in', 'at', 'cron'])]: text.slice(0, 200), timeZone: 'UTC' }, 1.8e12),
  },
  config: {
    tokens: ['[agents.a]\n', '[', ']', '"""', "'''", '"', 'role = ', '=', '.', '#', '{'],
    run: (text) => parseConfig(Buffer.from(text), 'config.toml'),
  },
};
