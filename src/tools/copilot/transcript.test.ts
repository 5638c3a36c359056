import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf, openTranscript } from './transcript.js';

const ID = '11111111-1111-4111-8111-111111111111';
const row = (type, data, more = {}) => JSON.stringify({ type, data, timestamp: '2026-01-01T00:00:00.000Z', ...more });
const ROWS = [
  row('user.message', { content: 'hello', delivery: 'idle' }),
  row('assistant.message', { content: '', toolRequests: [{ name: 'bash', arguments: { command: 'ls' } }] }),
  row('tool.execution_complete', { result: { content: 'a.txt' } }),
  row('assistant.turn_end', {}),
  row('user.message', { content: 'left', delivery: 'steering' }),
  row('assistant.message', { content: 'from a subagent' }, { agentId: 'x' }),
  row('assistant.message', { content: 'done', model: 'm', toolRequests: [] }),
  row('abort', {}),
  row('session.error', { message: '400' }),
];

function conversation() {
  const configDir = mkdtempSync(join(tmpdir(), 'signalbox-copilot-'));
  onTestFinished(() => rmSync(configDir, { recursive: true }));
  const store = join(configDir, 'session-state');
  mkdirSync(join(store, ID), { recursive: true });
  const open = (id) => openTranscript({ configDir, cwd: '/', env: () => ({}) }, id);
  return { store, open, write: (lines) => writeFileSync(join(store, ID, 'events.jsonl'), `${lines.join('\n')}\n`) };
}

test("a turn ends at a message that calls no tool, and a subagent's rows are no part of it", () => {
  expect(ROWS.flatMap((line) => entriesOf(JSON.parse(line)))).toMatchObject([
    { kind: 'prompt', text: 'hello' },
    { kind: 'call', text: 'bash: ls' },
    { kind: 'result', text: 'a.txt' },
    { kind: 'queued', text: 'left' },
    { kind: 'prompt', via: 'mid-turn' },
    { kind: 'reply', text: 'done', model: 'm' },
    { kind: 'end', outcome: 'completed' },
    { kind: 'end', outcome: 'interrupted' },
    { kind: 'end', outcome: 'failed', error: '400' },
  ]);
});

test('no damaged line throws or loses its neighbours', () => {
  const { open, write } = conversation();
  const key = fc.constantFrom('content', 'toolRequests', 'result', 'error', 'message', 'model', 'source');
  const type = fc.constantFrom(...ROWS.map((line) => JSON.parse(line).type));
  const value = fc.oneof(fc.jsonValue(), fc.array(fc.jsonValue()));
  const damaged = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.json(),
    fc.tuple(fc.constantFrom(...ROWS), fc.nat(120)).map(([line, length]) => line.slice(0, length)),
    fc.tuple(type, fc.oneof(value, fc.dictionary(key, value))).map(([name, data]) => row(name, data)),
  );
  fc.assert(
    fc.property(damaged, (line) => {
      write([ROWS[0], line, ROWS.at(-1)]);
      const { entries } = open(ID).read(0);
      expect([entries[0], entries.at(-1)]).toEqual([ROWS[0], ROWS.at(-1)].flatMap((line) => entriesOf(JSON.parse(line))));
    }),
  );
});
