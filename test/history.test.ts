import { existsSync, mkdirSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeCorpus } from '../bench/corpus.js';
import { gone, openBox, PNG, withSession } from './support/box.js';
import { store } from './support/stored.js';

const titles = async (box, ...args) => (await box.ok('history', ...args)).rows.map(({ title }) => title);

test('ls and search are ordered, paged and filtered', async () => {
  const box = await openBox([]);
  store(box, 'fix fix fix', { day: '2026-03-01', cwd: '/srv/app/sub' });
  store(box, 'a fix among a good many other words', { day: '2026-03-02', cwd: '/srv/application' });
  store(box, 'unrelated', {
    day: '2026-03-03',
    rows: [
      { type: 'custom-title', customTitle: 'Mine' },
      { type: 'ai-title', aiTitle: 'Made' },
    ],
  });
  const [often, once] = ['fix fix fix', 'a fix among a good many other words'];
  expect(await titles(box, 'ls')).toEqual(['Mine', once, often]);
  expect(await box.ok('history', 'ls', '--limit', '1', '--offset', '1')).toMatchObject({
    rows: [{ title: once }],
    next: 2,
    hostErrors: [],
  });
  expect(await titles(box, 'ls', '--cwd', '/srv/app')).toEqual(['Mine', often]);
  expect(await titles(box, 'ls', '--since', '2026-03-02', '--until', '2026-03-02')).toEqual([once]);
  expect(await titles(box, 'ls', '--tool', 'shell')).toEqual([]);
  expect(await titles(box, 'search', 'FIX')).toEqual([often, once]);
  expect(await titles(box, 'search', 'fix', '--order', 'newest')).toEqual([once, often]);
  expect(await titles(box, 'search', 'fix', '"other', 'words')).toEqual([once]);
  await box.fails('usage', 'history', 'ls', '--since', '2026-02-30');
  await box.fails('host-not-found', 'history', 'ls', '--host', 'other');
});

test("stores are read where the caller's environment, a session or the config puts them", async () => {
  const box = await openBox();
  const [callers, sessions, configured] = ['callers', 'sessions', 'configured'].map((name) => {
    store(box, name, { dir: join(box.home, name) });
    return join(box.home, name);
  });
  expect(await titles(box, 'ls')).toEqual([]);
  box.configure(`[history]\nclaude = ["~/configured"]`);
  renameSync(join(box.home, '.claude.json'), join(sessions, '.claude.json'));
  await box.ok('new', 'a', '--env', `CLAUDE_CONFIG_DIR=${sessions}`);
  symlinkSync(configured, join(box.home, 'alias'));
  await titles(box, 'ls', { env: { CLAUDE_CONFIG_DIR: join(box.home, 'alias') } });
  expect((await titles(box, 'ls', { env: { CLAUDE_CONFIG_DIR: callers } })).sort()).toEqual([
    'callers',
    'configured',
    'sessions',
  ]);

  await box.ask('a', 'in its own store');
  const { conversationId } = await box.status('a');
  await box.ok('rm', 'a');
  await box.ok('history', 'resume', conversationId, 'b');
  expect((await box.ask('b', 'again')).history).toEqual(['in its own store']);
});

test("show and export keep a person's text as text, and never show an error's headers", async () => {
  const box = await openBox([]);
  const long = Array.from({ length: 300 }, (_, n) => ({ type: 'user', message: { content: `${n} ${'x'.repeat(10_000)}` } }));
  const id = store(box, '# <b>one</b>\n```\n\x1b[2J', {
    rows: [{ type: 'system', subtype: 'api_error', error: { headers: { cookie: 'crumb' } } }, ...long],
  });
  const { messages, title } = await box.ok('history', 'export', id);
  expect([messages.length, title]).toEqual([301, '# <b>one</b> ``` \x1b[2J']);
  const markdown = (await box.run(['history', 'export', id])).stdout;
  expect(markdown).toMatch(/^# \\# \\<b\\>one/);
  expect(markdown).toContain('````\n# <b>one</b>\n```\n\\u001b[2J\n````');
  expect(markdown + (await box.run(['history', 'show', id])).stdout).not.toMatch(/crumb|\x1b/);
  expect(await titles(box, 'search', 'crumb')).toEqual([]);
  await box.fails('conversation-not-found', 'history', 'show', id.slice(0, 8));
});

test('delete takes what belongs to a conversation, nothing shared, and nothing outside its root', async () => {
  const box = await openBox([]);
  const root = join(box.home, '.claude');
  const [id, other] = [store(box, 'doomed'), store(box, 'kept')];
  const owned = [`projects/p/${id}/subagents/agent-1.jsonl`, `file-history/${id}/v1`].map((path) =>
    box.write(join(root, path), '{}\n'),
  );
  const safe = [join(root, 'projects/p/memory/notes'), join(box.root, 'elsewhere', id, 'file')].map((path) =>
    box.write(path, 'kept'),
  );
  symlinkSync(join(box.root, 'elsewhere'), join(root, 'session-env'));
  const list = box.write(join(root, 'history.jsonl'), JSON.stringify({ sessionId: id }));

  expect((await box.fails('usage', 'history', 'rm', id)).message).toContain('deleted from this machine for good');
  const { mode, stayed } = await box.ok('history', 'rm', id, '--yes');
  expect([mode, stayed.map(({ path }) => path)]).toEqual(['permanent', [join(root, 'session-env', id), list]]);
  expect([owned.map(existsSync), safe.map(existsSync)]).toEqual([
    [false, false],
    [true, true],
  ]);
  expect(await titles(box, 'ls')).toEqual(['kept']);

  // The row was listed as a plain file, and is a link by the time that it is deleted.
  const [{ ref }] = (await box.ok('history', 'ls')).rows;
  renameSync(join(root, 'projects/p'), join(box.root, 'moved'));
  symlinkSync(join(box.root, 'moved'), join(root, 'projects/p'));
  await box.fails('outside-root', 'history', 'rm', ref, '--yes');
  expect((await box.ok('history', 'ls')).rows[0].deletion.refused.code).toBe('outside-root');
  for (const forged of [`claude:../../${other}:00000000`, join(box.root, 'moved', `${other}.jsonl`)]) {
    await box.fails('conversation-not-found', 'history', 'rm', forged, '--yes');
  }
  expect(existsSync(join(box.root, 'moved', `${other}.jsonl`))).toBe(true);
});

test('on a desktop, files go to the Trash, and the confirmation says so', async () => {
  const box = await openBox([]);
  box.env.DISPLAY = ':99';
  const id = store(box, 'recoverable');
  const person = box.onTerminal(['history', 'rm', id]);
  await person.shows('will be deleted from this machine, into its Trash. Go on?');
  person.press('y', 'Enter');
  await person.shows('exit 0');
  const [trashed] = box.find(join(box.home, '.local/share/Trash/files'), '');
  expect(readFileSync(trashed, 'utf8')).toContain('recoverable');
  expect(await titles(box, 'ls')).toEqual([]);
});

test('a conversation that an unprompted fork needs carries that reason, and rm --transcript leaves none of its text with us', async () => {
  const { box, session } = await withSession();
  const { id } = await box.ok('send', 'a', 'my secretword', '--wait');
  await box.ok('fork', 'a', 'b');
  await box.ok('stop', 'a');
  expect((await box.ok('history', 'search', 'secretword')).rows).toMatchObject([
    { session: session.address, deletion: { refused: { code: 'fork-depends' } } },
  ]);
  await box.fails('fork-depends', 'history', 'rm', session.conversationId, '--yes');
  await box.ok('rm', 'b');
  await box.ok('rm', 'a', '--transcript', '--yes');
  expect(await box.ok('receipt', id)).toMatchObject({ state: 'sent', reply: null });
  expect(
    box.find(box.paths().dir, '').filter((path) => statSync(path).isFile() && readFileSync(path).includes('secretw')),
  ).toEqual([]);
});

test('the index is a process of its own, which says when it is unfinished and goes on after a kill', async () => {
  const box = await openBox([]);
  const { tokens } = writeCorpus(mkdirSync(join(box.home, '.claude'), { recursive: true }), 300);
  const { pid } = await box.ok('daemon', 'start');
  expect(await box.client().call('history.index', { timeoutMs: 1 })).toMatchObject({ complete: false });
  const worker = Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
  process.kill(worker, 'SIGKILL');
  await gone(worker);
  expect((await box.ok('history', 'usage', '--by', 'model')).totals).toMatchObject({ ...tokens, costUsd: expect.any(Number) });
  expect((await box.run(['history', 'usage'])).stdout).toMatch(/2026-09-01 .*█/);

  box.write(join(box.home, '.claude/projects/p/bad.jsonl'), 'damaged\n');
  expect((await box.json('doctor')).value.checks.at(-1)).toMatchObject({
    status: 'warning',
    detail: expect.stringContaining('1 damaged'),
  });
});

test("a delete takes older subagents' files, and leaves what a twin with the same id needs", async () => {
  const box = await openBox([]);
  const root = join(box.home, '.claude');
  const id = store(box, 'first copy');
  const twin = box.write(
    join(root, 'projects/q', `${id}.jsonl`),
    readFileSync(join(root, 'projects/p', `${id}.jsonl`), 'utf8').replace('first', 'second'),
  );
  const subagent = box.write(join(root, 'projects/p/agent-1.jsonl'), JSON.stringify({ sessionId: id, isSidechain: true }));
  const shared = box.write(join(root, 'file-history', id, 'v1'), 'kept');
  await box.fails('conversation-not-found', 'history', 'rm', id, '--yes');
  const remove = async (query) => box.ok('history', 'rm', (await box.ok('history', 'search', query)).rows[0].ref, '--yes');
  expect((await remove('first')).stayed).toMatchObject([{ path: twin }]);
  expect([subagent, twin, shared].map(existsSync)).toEqual([false, true, true]);
  await remove('second');
  expect([twin, shared].map(existsSync)).toEqual([false, false]);
});

test('a time out of range and a missing header cost no conversation', async () => {
  const box = await openBox([]);
  const storage = join(box.home, '.local/share/opencode/storage');
  const files = {
    'session/p/a.json': { id: 'a' },
    'session/p/child.json': { id: 'child', parentID: 'a' },
    'message/a/1.json': { id: 'm', role: 'user', time: { created: 1.79e18 } },
    'message/child/1.json': { id: 'n', role: 'assistant', time: { created: 1.79e18 }, tokens: { output: 7 } },
    'part/m/1.json': { type: 'text', text: 'far off' },
  };
  for (const [name, value] of Object.entries(files)) box.write(join(storage, name), JSON.stringify(value));
  box.write(join(box.home, '.gemini/tmp/p/chats/session-1.jsonl'), '{"sess\n{"id":"1","type":"user","content":"headless"}\n');
  expect((await titles(box, 'ls')).sort()).toEqual(['far off', 'headless']);
  expect((await box.ok('history', 'usage', '--by', 'session')).rows).toMatchObject([{ key: 'a', output: 7 }]);
  await box.ok('history', 'rm', 'a', '--yes');
  expect(box.find(storage, '.json')).toEqual([]);
});

test("deleting an exited session's conversation takes its last lines and images too, and rm names a fork's copy", async () => {
  const { box, session } = await withSession();
  await box.ok('send', 'a', 'my secretword', '--image', box.write(join(box.root, 'shot'), PNG), '--wait');
  await box.ok('fork', 'a', 'b');
  await box.ask('b', 'in the fork');
  await box.ok('fork', 'b', 'c');
  await box.ask('c', 'in its fork');
  const copy = box.find(box.home, `${(await box.status('c')).conversationId}.jsonl`)[0];
  expect((await box.ok('rm', 'b', '--transcript', '--yes')).stayed).toContainEqual(expect.objectContaining({ path: copy }));
  await box.ok('rm', 'c', '--transcript', '--yes');

  process.kill(session.pid, 'SIGKILL');
  expect((await box.reaches('a', 'exited')).lastLines.join()).toContain('secretword');
  await box.ok('history', 'rm', session.conversationId, '--yes');
  const kept = box.find(box.paths().dir, '').filter((path) => statSync(path).isFile());
  expect(kept.filter((path) => path.endsWith('.png') || readFileSync(path).includes('secretw'))).toEqual([]);
});
