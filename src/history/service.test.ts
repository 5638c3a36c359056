import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { writeCorpus } from '../../bench/corpus.js';
import { MAX_LINE_BYTES } from '../tools/jsonl.js';
import { Service } from './service.js';

const PAGE = { limit: 1000, offset: 0 };
const prompt = (text) =>
  `${JSON.stringify({ type: 'user', cwd: '/srv/app', timestamp: '2026-03-01T23:50:00Z', message: { content: text } })}\n`;
const reply = (id, output, rest = {}) =>
  `${JSON.stringify({ type: 'assistant', timestamp: '2026-03-01T23:51:00Z', message: { id, model: 'm', content: [], usage: { output_tokens: output } }, ...rest })}\n`;

function openStore() {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-history-'));
  const db = join(dir, 'history.db');
  const service = new Service(db);
  onTestFinished(() => {
    service.close();
    rmSync(dir, { recursive: true });
  });
  const ask = (name, args, options = {}) =>
    service.serve({ name, args, roots: [{ tool: 'claude', dir }], rescan: 'now', waitMs: 1e6, ...options });
  let clock = 1e9;
  return {
    ...{ dir, db, service, ask },
    write(name, content, how = writeFileSync) {
      const path = join(dir, 'projects/p', name);
      mkdirSync(dirname(path), { recursive: true });
      how(path, content);
      utimesSync(path, ++clock, clock);
      return path;
    },
    finds: async (query) => (await ask('search', [query, 'best', {}, PAGE])).result.map((row) => row.conversationId).sort(),
    usage: async (by = 'session', timeZone?, prices = {}) => (await ask('usage', [by, {}, timeZone, prices])).result,
  };
}

test('however files grow, shrink, change and vanish, the index agrees with what they hold', async () => {
  const store = openStore();
  const step = fc.record({
    file: fc.constantFrom('a', 'b', 'c'),
    act: fc.constantFrom('append', 'append', 'append', 'cut', 'rewrite', 'delete', 'restart'),
    line: fc.nat(5),
    part: fc.nat(400),
  });
  // Lines 3 to 5 are model calls, which two files may share.
  const lines = [prompt('apple'), prompt('berry'), '{"damaged\n', reply('x', 1), reply('y', 10), reply('z', 100)];
  const property = fc.asyncProperty(fc.array(step, { maxLength: 12, size: 'max' }), async (steps) => {
    rmSync(join(store.dir, 'projects'), { recursive: true, force: true });
    const files = new Map();
    for (const { file, act, line, part } of steps) {
      const before = files.get(file) ?? '';
      const after = { append: before + lines[line], cut: before.slice(0, part), rewrite: lines[line] + before }[act];
      if (after !== undefined) store.write(`${file}.jsonl`, files.set(file, after).get(file));
      else if (act === 'restart') store.service.close();
      else if (files.delete(file)) rmSync(join(store.dir, `projects/p/${file}.jsonl`));

      const holders = (n) =>
        [...files].flatMap(([name, text]) => (text.split('\n').includes(lines[n].trim()) ? name : [])).sort();
      expect([await store.finds('apple'), await store.finds('berry')]).toEqual([holders(0), holders(1)]);
      expect((await store.usage()).totals.output).toBe(
        [3, 4, 5].reduce((sum, n) => sum + (holders(n).length && 10 ** (n - 3)), 0),
      );
    }
  });
  await fc.assert(property, { numRuns: 120 });
});

test('a bad line, file or folder costs only itself, and is counted', async () => {
  const store = openStore();
  const odd = [
    '{"type":"user","message":{"content":[null]}}',
    '{"type":"from the future"}',
    '[1]',
    '\0\0\0',
    '',
    'x'.repeat(MAX_LINE_BYTES + 1),
  ];
  store.write(
    'a.jsonl',
    `\ufeff${prompt('first').replace('\n', '\r\n')}${odd.join('\n')}\n${prompt('odd \ud800\u2028\0 second')}${prompt('last').trim()}`,
  );
  store.write('b.jsonl', `${prompt(`${'long '.repeat(500_000)}tail`)}{"cut off`);
  const sparse = store.write('c.jsonl', prompt('before'));
  truncateSync(sparse, 3 * 2 ** 30);
  appendFileSync(sparse, `\n${prompt('beyond')}`);
  symlinkSync('loop', join(store.dir, 'projects/loop'));
  mkdirSync(join(store.dir, 'projects/p/folder.jsonl'));

  expect([await store.finds('first second last'), await store.finds('tail'), await store.finds('before beyond')]).toEqual([
    ['a'],
    ['b'],
    ['c'],
  ]);
  expect((await store.ask('status', [])).index).toMatchObject({
    complete: true,
    skipped: { lines: 4, paths: [{ why: 'ELOOP' }] },
  });
});

test('a call is counted once, through streaming, forks and subagents, and priced only if its model is known', async () => {
  const store = openStore();
  store.write('parent.jsonl', prompt('hi') + reply('one', 5));
  await store.usage();
  store.write('parent.jsonl', reply('one', 20), appendFileSync);
  store.write('parent/subagents/agent-1.jsonl', reply('sub', 300, { isSidechain: true }));
  store.write('fork.jsonl', prompt('hi') + reply('one', 20) + reply('two', 4000));
  const { rows, totals, unpricedModels } = await store.usage();
  expect(rows.map(({ key, output }) => [key, output])).toEqual([
    ['fork', 4000],
    ['parent', 320],
  ]);
  expect([totals.costUsd, unpricedModels]).toEqual([null, ['m']]);
  expect((await store.usage('project', undefined, { m: { input: 1, output: 1000 } })).rows).toMatchObject([
    { key: '/srv/app', costUsd: 4.32 },
  ]);
  const dayIn = async (zone) => (await store.usage('day', zone)).rows.map(({ key }) => key);
  expect([await dayIn('UTC'), await dayIn('Asia/Kathmandu')]).toEqual([['2026-03-01'], ['2026-03-02']]);
});

test('a generated history gives its known totals and needles, also after the index is cut off, damaged or deleted', async () => {
  const store = openStore();
  const { tokens, needles } = writeCorpus(store.dir, 120);
  expect((await store.ask('status', [], { waitMs: 0 })).index.complete).toBe(false);
  const spoilers = [
    () => undefined,
    () =>
      writeFileSync(
        store.db,
        Buffer.concat([readFileSync(store.db).subarray(0, 20_000), Buffer.alloc(statSync(store.db).size - 20_000, 7)]),
      ),
    () => writeFileSync(store.db, 'not a database'.repeat(100)),
    () => rmSync(store.db),
  ];
  for (const spoil of spoilers) {
    store.service.close();
    spoil();
    expect((await store.usage()).totals).toMatchObject(tokens);
    for (const [needle, id] of needles) expect(await store.finds(needle)).toEqual([id]);
  }
  // Of tool output, only the words that prompts and replies also hold are found.
  expect(await store.finds('const')).toEqual([]);
});

test('a scan that was under way brings nothing of a deleted conversation back', async () => {
  const store = openStore();
  const body = prompt('filler '.repeat(2000)).repeat(4000);
  const paths = ['begun', 'queued'].map((name) =>
    store.write(`${name}.jsonl`, prompt('secretword') + body + prompt('secretword')),
  );
  let { index } = await store.ask('status', [], { waitMs: 0 });
  while (!index.bytesRead) ({ index } = await store.ask('status', [], { rescan: undefined, waitMs: 0 }));
  expect(index.complete).toBe(false);
  for (const path of paths) rmSync(path);
  await store.ask('status', [], { waitMs: 0 });
  expect(await store.finds('secretword')).toEqual([]);
  const files = readdirSync(store.dir).filter((name) => name.startsWith('history.db'));
  expect(files.filter((name) => readFileSync(join(store.dir, name)).includes('secretw'))).toEqual([]);
  expect(existsSync(store.db)).toBe(true);
});

test('an index that is deleted in the middle of a scan is made again', async () => {
  const store = openStore();
  store.write('a.jsonl', prompt('apple'));
  const answer = store.finds('apple');
  rmSync(store.db);
  expect(await answer).toEqual(['a']);
  expect(existsSync(store.db)).toBe(true);
});

test('a call is counted on its own day in any zone, also where the clocks change at midnight', async () => {
  const store = openStore();
  const zones = ['UTC', 'America/Santiago', 'America/Havana', 'Australia/Lord_Howe', 'Pacific/Kiritimati', 'Etc/GMT+12'];
  const changes = ['2026-03-08', '2026-04-05', '2026-09-06', '2026-10-04', '2026-11-01'].map(Date.parse);
  const times = changes.flatMap((day) => Array.from({ length: 300 }, (_, slot) => day + (slot - 150) * 900_000));
  store.write('a.jsonl', times.map((at) => reply(`${at}`, 1, { timestamp: new Date(at) })).join(''));
  for (const timeZone of zones) {
    const [{ format }, expected] = [new Intl.DateTimeFormat('sv', { timeZone }), {}];
    for (const at of times) expected[format(at)] = (expected[format(at)] ?? 0) + 1;
    const { rows } = await store.usage('day', timeZone);
    expect(Object.fromEntries(rows.map(({ key, output }) => [key, output]))).toEqual(expected);
  }
  await expect(store.usage('day', 'Mars/Olympus')).rejects.toMatchObject({ code: 'invalid-params' });
});
