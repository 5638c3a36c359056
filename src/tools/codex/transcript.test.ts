import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { Entry, Transcript } from '../tool.js';
import { foldersOf } from './home.js';
import { openTranscript } from './transcript.js';

const DAY_MS = 86_400_000;
const row = (type: string, payload: unknown, ordinal = 0) => JSON.stringify({ type, ordinal, payload });
const meta = (history_base?: object) => row('session_meta', { history_base });
const item = (type: string, text: string, turn_id = text, ordinal = 0) =>
  row('event_msg', { type: 'item_completed', turn_id, item: { type, content: [{ text }] } }, ordinal);
const prompt = (text: string) => item('UserMessage', text);
const idAt = (time: number) => `${time.toString(16).padStart(12, '0').replace(/.{8}/, '$&-')}-7000-8000-000000000000`;

function home() {
  const place = { configDir: mkdtempSync(join(tmpdir(), 'rollouts-')), cwd: '/', env: () => ({}) };
  onTestFinished(() => rmSync(place.configDir, { recursive: true }));
  function write(time: number, lines: string[], rewinds?: string) {
    const folder = foldersOf(place, time)[0] ?? '';
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `rollout-t-${rewinds ? `${rewinds}_` : ''}${idAt(time)}.jsonl`), `${lines.join('\n')}\n`);
    return idAt(time);
  }
  return { write, open: (id: string) => openTranscript(place, id) };
}

function all(transcript: Transcript, from = 0): Entry[] {
  const { entries, next } = transcript.read(from);
  return next === from ? entries : [...entries, ...all(transcript, next)];
}
const texts = (transcript: Transcript) => all(transcript).flatMap((entry) => ('text' in entry ? entry.text : []));

test('no damaged line throws or loses its neighbours', () => {
  const { write, open } = home();
  const [whole, time] = [item('AgentMessage', '日本語'), Date.now()];
  const type = fc.constantFrom('item_completed', 'task_complete', 'function_call', 'function_call_output');
  const any = fc.jsonValue();
  const inner = fc.record({ type: fc.constantFrom('UserMessage', 'CommandExecution', 'Plan'), content: any, command: any });
  const payload = fc.record({ type, item: fc.oneof(any, inner), error: any, output: any, arguments: any, turn_id: any });
  const damaged = fc.oneof(
    fc.string(),
    fc.json(),
    fc.nat(whole.length).map((length) => whole.slice(0, length)),
    fc.tuple(fc.constantFrom('event_msg', 'response_item', 'turn_context'), payload).map((parts) => row(...parts)),
  );
  fc.assert(
    fc.property(damaged, (line) => {
      const read = texts(open(write(time, [meta(), prompt('before'), line, prompt('after')])));
      expect([read[0], read.at(-1)]).toEqual(['before', 'after']);
    }),
  );
});

test("a turn's second prompt joins it, and a reply has its turn's model", () => {
  const { write, open } = home();
  const turn = [item('UserMessage', 'a', 't', 1), item('UserMessage', 'b', 't', 2), item('AgentMessage', 'c', 't', 3)];
  expect(all(open(write(Date.now(), [meta(), row('turn_context', { turn_id: 't', model: 'm' }), ...turn])))).toMatchObject([
    { kind: 'prompt', text: 'a' },
    { kind: 'queued', text: 'b' },
    { kind: 'prompt', text: 'b', via: 'mid-turn' },
    { kind: 'reply', model: 'm' },
  ]);
});

test('a fork and a rewind, days later, keep only the past that they point to, and positions still grow', () => {
  const { write, open } = home();
  const kept = [meta(), prompt('kept')];
  const id = write(Date.now() - 9 * DAY_MS, [...kept, prompt('dropped '.repeat(99))]);
  const base = meta({ thread_id: id, end_byte_offset: kept.join('\n').length + 1 });
  expect(texts(open(write(Date.now() - 5 * DAY_MS, [base, prompt('fork')])))).toEqual(['kept', 'fork']);

  const transcript = open(id);
  const end = transcript.end();
  write(Date.now(), [base, prompt('anew')], id);
  for (const reader of [transcript, open(id)]) expect(texts(reader)).toEqual(['kept', 'anew']);
  expect(transcript.end()).toBeGreaterThan(end);
});
