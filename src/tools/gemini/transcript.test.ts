import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { erase, sourcesOf } from '../erase.js';
import type { Launch } from '../tool.js';
import { archive } from './archive.js';
import { GeminiDriver } from './driver.js';
import { hasLoaded, prepareResume } from './resume.js';
import { entriesIn } from './rows.js';
import { openTranscript } from './transcript.js';

const ID = '66666666-1111-4111-8111-111111111111';
const timestamp = '2026-01-02T03:04:05.000Z';
const SET = { $set: { lastUpdated: timestamp } };
const user = (id: string, text: string) => ({ id, timestamp, type: 'user', content: [{ text }] });
const model = (id: string, content: string, more = {}) => ({ id, timestamp, type: 'gemini', content, model: 'm', ...more });
const call = (status: string) => ({ toolCalls: [{ id: 'c', name: 'run_shell_command', args: { command: 'ls' }, status }] });
const said = (rows) => entriesIn(rows).map((entry) => `${entry.kind} ${entry.kind === 'end' ? entry.outcome : entry.text}`);
const linesOf = (rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

function openHome() {
  const configDir = mkdtempSync(join(tmpdir(), 'signalbox-'));
  onTestFinished(() => rmSync(configDir, { recursive: true }));
  const write = (name: string, text: string) => {
    const path = join(configDir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  };
  write('projects.json', JSON.stringify({ projects: { '/srv/project': 'project' } }));
  const chat = (name: string, sessionId: string, startTime: string, ...rows: object[]) =>
    write(`tmp/project/chats/session-${name}-66666666.jsonl`, linesOf([{ sessionId, startTime }, ...rows]));
  const opening = { kind: 'resume', id: ID } as const;
  const launch: Launch = { configDir, cwd: '/srv/project', env: () => ({}), dir: configDir, executable: 'gemini', opening };
  return { launch, write, chat };
}

test('a message that is written again says only what is new, and its call takes the end back', () => {
  const result = { id: 'r', type: 'user', content: [{ functionResponse: { response: { output: 'a.txt' } } }] };
  const versions = [{}, call('scheduled'), call('success')].map((more) => model('m', 'Looking', more));
  expect(said([user('c', '<session_context>…'), user('u', '\u2060/go'), ...versions, result, model('n', 'Done')])).toEqual([
    ...['prompt /go', 'reply Looking', 'end completed', 'call run_shell_command: ls'],
    ...['result a.txt', 'reply Done', 'end completed'],
  ]);
});

test('a prompt is what was typed, and a cancellation or an error ends its turn', () => {
  const rows = [
    { ...user('u', 'see @src/a.txt'), displayContent: [{ text: 'see @a.txt' }] },
    { id: 'i', type: 'info', content: 'Request cancelled.' },
    { id: 'e', type: 'error', content: '[API Error]' },
  ];
  expect(said(rows)).toEqual(['prompt see @a.txt', 'end interrupted', 'end failed']);
});

test('a prompt that compression writes again is no new prompt', () => {
  const rows = [user('a', 'go on'), SET, user('b', 'summary'), user('c', 'go on'), { $patch: { removeIds: ['a'] } }, SET];
  expect(said(rows)).toEqual(['prompt go on']);
});

test('no damaged line throws, or loses its neighbours', () => {
  const { launch, chat } = openHome();
  const whole = JSON.stringify(model('m', 'text', call('success')));
  const part = fc.dictionary(fc.constantFrom('text', 'functionResponse', 'args', 'id', 'name', 'removeIds'), fc.jsonValue());
  const keys = fc.constantFrom('content', 'displayContent', 'toolCalls', 'timestamp', '$patch', '$rewindTo', '$set', 'model');
  const misshapen = fc
    .tuple(
      fc.constantFrom('user', 'gemini', 'info', 'error'),
      fc.dictionary(keys, fc.oneof(fc.jsonValue(), part, fc.array(part))),
    )
    .map(([type, rest]) => JSON.stringify({ id: 'x', type, ...rest }));
  const cut = fc.nat(whole.length).map((length) => whole.slice(0, length));
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json(), cut, misshapen), (line) => {
      appendFileSync(chat('a', ID, timestamp, user('a', 'before'), SET), `${line}\n${linesOf([user('b', 'after')])}`);
      const transcript = openTranscript(launch, ID);
      const { entries } = transcript.read(0);
      expect([entries.at(0), entries.at(-1)]).toMatchObject([{ text: 'before' }, { text: 'after' }]);
      expect(transcript.exists()).toBe(true);
      const [source] = sourcesOf(archive, launch, ID);
      expect(archive.read(source, undefined, { whole: true }).facts).toEqual(expect.arrayContaining(entries));
    }),
    { numRuns: 300 },
  );
});

test('a conversation can be resumed only while it has a prompt that was not taken back', () => {
  const { launch, chat } = openHome();
  const transcript = openTranscript(launch, ID);
  const path = chat('a', ID, timestamp, user('c', '<session_context>'));
  const after = (row: object) => {
    appendFileSync(path, linesOf([row]));
    return transcript.exists();
  };
  const rows = [SET, user('u', 'one'), { $rewindTo: 'u' }, user('v', 'two'), { $patch: { removeIds: ['v'] } }];
  expect(rows.map(after)).toEqual([false, true, false, true, false]);
});

test("a resume has finished when its twin is gone and the id is written again, and a killed one's twin is removed", () => {
  const { launch, chat } = openHome();
  const path = chat('z', ID, '2026-01-01', user('u', 'one'), { $set: { sessionId: ID } });
  const stale = chat('a', ID, '2026-01-02');
  prepareResume(launch);
  expect([path, stale].map(existsSync)).toEqual([true, false]);

  const start = { pid: 1, id: ID, loads: true, file: chat('b', ID, '2026-01-03') };
  expect(hasLoaded(launch, start)).toBe(false);
  rmSync(start.file);
  expect(hasLoaded(launch, start)).toBe(false);
  appendFileSync(path, linesOf([{ $set: { sessionId: ID } }]));
  expect(hasLoaded(launch, start)).toBe(true);
});

test('a resuming tool may not be killed until it has loaded its past', () => {
  const { launch, chat, write } = openHome();
  const path = chat('a', ID, timestamp, user('u', 'one'));
  const mayKill = () => new GeminiDriver(launch, { pane: undefined, changed() {}, until: async () => false }).mayKill();
  expect(mayKill()).toBe(false);
  write('hooks.log', `SessionStart 1 ${ID} {"source":"resume"}\n`);
  expect(mayKill()).toBe(false);
  appendFileSync(path, linesOf([{ $set: { sessionId: ID } }]));
  expect(mayKill()).toBe(true);
});

test('history reads a message once though its versions fall on two pages, and lists no twin', () => {
  const { launch, chat } = openHome();
  const tokens = { input: 100, cached: 30, output: 20, thoughts: 5 };
  const path = chat('z', ID, '2026-01-01', model('m', 'Looking', { tokens }));
  chat('a', ID, '2026-01-02');
  const [source, ...others] = sourcesOf(archive, launch, ID);
  expect([source.path, others]).toEqual([path, []]);
  const first = archive.read(source, undefined, { whole: true });
  expect(first.facts.at(-1)).toMatchObject({ kind: 'usage', input: 70, cacheRead: 30, output: 25 });
  appendFileSync(path, linesOf([model('m', 'Looking', call('scheduled'))]));
  expect(archive.read(source, first.cursor, { whole: true }).facts).toMatchObject([{ kind: 'call' }]);
});

test('deleting takes what belongs to the conversation, and not another whose id starts alike', async () => {
  const { launch, chat, write } = openHome();
  const owned = [`${ID}/images/a.png`, `tool-outputs/session-${ID}/out`, `chats/${ID}/sub.jsonl`];
  const gone = [chat('a', ID, timestamp), ...owned.map((name) => write(`tmp/project/${name}`, ''))];
  const kept = [chat('b', ID.replace('1111', '2222'), timestamp), write('tmp/project/logs.json', '[]')];
  await erase(archive, launch, sourcesOf(archive, launch, ID)[0], { SSH_CONNECTION: 'no trash' });
  expect([...gone, ...kept].filter(existsSync)).toEqual(kept);
});
