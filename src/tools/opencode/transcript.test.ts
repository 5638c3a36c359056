import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf, openTranscript } from './transcript.js';

const USER = { role: 'user', time: { created: 10 } };
const MODEL = { role: 'assistant', providerID: 'p', modelID: 'm', time: { created: 11, completed: 20 }, finish: 'stop' };
const CALL = { type: 'tool', messageID: 'msg_m', tool: 'bash' };
const EVENTS = [
  { info: USER },
  { part: { type: 'text', messageID: 'msg_u', text: 'hello' } },
  { part: { type: 'text', messageID: 'msg_u', text: 'an attached file', synthetic: true } },
  { part: { ...CALL, state: { input: { command: 'ls' }, time: { start: 12 } } } },
  { part: { ...CALL, state: { input: { command: 'ls' }, output: 'a', time: { start: 12, end: 13 } } } },
  { part: { type: 'text', messageID: 'msg_m', text: '', time: { start: 14 } } },
  { part: { type: 'text', messageID: 'msg_m', text: 'hi', time: { start: 14, end: 15 } } },
  { info: MODEL },
  { info: USER },
].map((event) => JSON.stringify(event));
const ENTRIES = [
  { at: 10, kind: 'prompt', text: 'hello', messageId: 'msg_u' },
  { at: 12, kind: 'call', text: 'bash: ls', model: 'p/m' },
  { at: 13, kind: 'result', text: 'a' },
  { at: 15, kind: 'reply', text: 'hi', model: 'p/m' },
  { at: 20, kind: 'end', outcome: 'completed' },
];

function emptyHome() {
  const configDir = mkdtempSync(join(tmpdir(), 'signalbox-transcript-'));
  onTestFinished(() => rmSync(configDir, { recursive: true }));
  return { configDir, transcript: openTranscript({ configDir, cwd: configDir, env: () => ({}) }, 'ses_a') };
}

/** Returns the way to give the conversation these events. */
function database() {
  const { configDir, transcript } = emptyHome();
  const db = new DatabaseSync(join(configDir, 'opencode.db'));
  onTestFinished(() => db.close());
  db.exec('PRAGMA synchronous = OFF; CREATE TABLE event (aggregate_id, seq, data)');
  db.exec('CREATE TABLE message (id, session_id, time_created, data)');
  for (const [id, message] of Object.entries({ msg_u: USER, msg_m: MODEL }))
    db.prepare("INSERT INTO message VALUES (?, 'ses_a', ?, ?)").run(id, message.time.created, JSON.stringify(message));
  return (events) => {
    db.exec('DELETE FROM event');
    for (const [seq, data] of events.entries()) db.prepare("INSERT INTO event VALUES ('ses_a', ?, ?)").run(seq, data);
    return transcript;
  };
}

test('each part counts once, in its last form, and reading goes on from a position', () => {
  const transcript = database()(EVENTS);
  expect(transcript.read(0)).toEqual({ entries: ENTRIES, next: transcript.end() });
  expect(transcript.read(5).entries).toEqual(ENTRIES.slice(3));
  expect(transcript.read(EVENTS.length)).toEqual({ entries: [], next: EVENTS.length });
});

test('with no database there is no conversation', () => {
  const { transcript } = emptyHome();
  expect([transcript.exists(), transcript.end(), transcript.read(0)]).toEqual([false, 0, { entries: [], next: 0 }]);
});

test('no damaged row throws, or loses its neighbours', () => {
  const holding = database();
  const cut = fc.tuple(fc.constantFrom(...EVENTS), fc.nat(40)).map(([event, length]) => event.slice(0, length));
  const odd = fc.jsonValue();
  const part = fc.record({
    messageID: fc.constantFrom('msg_u', 'msg_m'),
    type: fc.constantFrom('text', 'tool'),
    text: odd,
    time: odd,
    state: odd,
  });
  const misshapen = fc.oneof(odd, fc.record({ part }), fc.record({ info: odd })).map((value) => JSON.stringify(value));
  fc.assert(
    fc.property(fc.oneof(fc.string(), cut, misshapen), fc.nat(EVENTS.length), (damaged, at) => {
      expect(holding(EVENTS.toSpliced(at, 0, damaged)).read(0).entries).toEqual(expect.arrayContaining(ENTRIES));
    }),
  );
});

test('a turn ends as its last message does, and a call for tools ends none', () => {
  const ending = (change) =>
    entriesOf({ data: JSON.stringify({ info: { ...MODEL, ...change } }), message: null, previous: null });
  expect(ending({ finish: 'tool-calls' })).toEqual([]);
  expect(ending({ error: { name: 'MessageAbortedError' } })).toMatchObject([{ outcome: 'interrupted' }]);
  expect(ending({ error: { name: 'APIError', data: { message: 'no' } } })).toMatchObject([{ outcome: 'failed', error: 'no' }]);
});

test('a prompt that comes while the model is answering joins that turn', () => {
  const after = (completed) =>
    entriesOf({ data: EVENTS[1], message: JSON.stringify(USER), previous: JSON.stringify({ time: { completed } }) });
  expect(after(9)).toEqual([ENTRIES[0]]);
  for (const completed of [undefined, 11]) expect(after(completed)).toMatchObject([{ kind: 'queued' }, { via: 'mid-turn' }]);
});
