// What history makes of the stores that the real tools write outside Signalbox.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolNamed } from '../src/tools/index.js';
import { openBox, withSession } from './support/box.js';
import { installOpenCode2 } from './support/opencode2.js';

async function outside(box, prompt, program, ...args) {
  const child = spawn(program, args, { env: box.env, cwd: box.project, stdio: ['pipe', 'ignore', 'ignore'] });
  child.stdin.end(prompt);
  await once(child, 'close');
}

const found = async (box, query) => (await box.ok('history', 'search', query)).rows;
const said = async (box, { ref }) => (await box.ok('history', 'show', ref)).messages.map(({ kind, text }) => [kind, text.trim()]);

test("OpenCode 2's conversations are read beside those of 1.x that it copied, and each program deletes its own", async () => {
  const box = await openBox(['opencode']);
  const second = installOpenCode2();
  await outside(box, 'older', 'opencode', 'run');
  await outside(box, 'RUN echo out$((6*7))put', second, 'run', '--standalone', '--auto');
  await outside(box, 'forked', second, 'run', '--standalone', '--continue', '--fork');
  await outside(box, 'FAIL 400', second, 'run', '--standalone');

  await box.ok('history', 'index');
  const [failed, fork, parent, older, ...others] = (await box.ok('history', 'ls')).rows;
  expect([older, others]).toMatchObject([{ tool: 'opencode', title: 'Scripted title', cwd: box.project }, []]);
  expect(await said(box, parent)).toEqual([
    ['prompt', 'RUN echo out$((6*7))put'],
    ['call', 'bash: echo out$((6*7))put'],
    ['result', expect.stringContaining('out42put')],
    ['reply', 'DONE'],
  ]);
  expect((await said(box, failed)).at(-1)).toEqual(['note', 'scripted 400']);
  expect([await found(box, 'forked'), await found(box, 'out42put')]).toMatchObject([[{ ref: fork.ref }], []]);
  // Twenty for each call: one of 1.x, two for the command, one in the fork.
  expect((await box.ok('history', 'usage')).totals.output).toBe(80);
  await box.fails('unsupported', 'history', 'resume', parent.ref, 'a');

  expect((await box.fails('tool-not-found', 'history', 'rm', older.ref, '--yes')).message).toContain('2.x');
  rmSync(join(box.bin, 'opencode'));
  expect((await found(box, 'older'))[0].deletion.refused.code).toBe('tool-not-found');
  symlinkSync(second, join(box.bin, 'opencode'));
  await box.ok('history', 'rm', parent.ref, '--yes');
  expect((await box.ok('history', 'rm', older.ref, '--yes')).stayed).toMatchObject([
    { why: expect.stringContaining('only 1.x') },
  ]);
  expect((await box.ok('history', 'ls')).rows.map(({ ref }) => ref)).toEqual([failed.ref, fork.ref]);
});

test('a database that OPENCODE_DB puts elsewhere is read, resumed and deleted from', async () => {
  const box = await openBox(['opencode']);
  const database = join(box.root, 'elsewhere/chats.sqlite');
  mkdirSync(join(database, '..'));
  await box.ok('new', 'a', '--tool', 'opencode', '--env', `OPENCODE_DB=${database}`);
  await box.ask('a', 'far away');
  const [row] = await found(box, 'far away');
  expect(row).toMatchObject({ session: 'agent:main:a@local', deletion: { refused: { code: 'conversation-in-use' } } });
  await box.ok('rm', 'a');

  await box.ok('daemon', 'stop');
  box.configure(`[history]\nopencode = ["${database}"]`);
  await box.ok('history', 'resume', row.ref, 'b');
  expect((await box.ask('b', 'again')).history).toEqual(['far away']);
  expect((await box.ok('rm', 'b', '--transcript', '--yes')).stayed).toMatchObject([{ path: database }]);
  expect((await box.ok('history', 'ls')).rows).toEqual([]);
});

test.each([
  ['gemini', '--resume'],
  ['opencode', '-s'],
])('a conversation that %s was started on elsewhere is neither resumed nor deleted', async (tool, flag) => {
  const { box } = await withSession(tool);
  await box.ask('a', 'mine');
  const { conversationId } = await box.status('a');
  await box.ok('stop', 'a');
  await box.ok('new', 'outside', '--tool', 'shell');
  await box.ok('send', 'outside', `${tool} ${flag} ${conversationId}`);
  // This waits for the tool's start, which may take longer than the usual deadline.
  const timeout = toolNamed(tool).startDeadlineMs;
  await expect.poll(() => box.screen('outside'), { timeout }).toContain('ECHO mine');
  expect((await found(box, 'mine'))[0].deletion.refused.message).toMatch(/open in process \d+/);
  await box.fails('conversation-in-use', 'history', 'rm', conversationId, '--yes');
  await box.fails('conversation-in-use', 'history', 'resume', conversationId, 'b');
  await box.ok('rm', 'outside');
  await expect.poll(async () => (await found(box, 'mine'))[0].deletion.refused).toBeNull();
});

test("Codex's titles are read from its list of names, also when only the name has changed", async () => {
  const { box } = await withSession('codex');
  await box.ask('a', 'untitled so far');
  const titles = async () => (await box.ok('history', 'ls')).rows.map(({ title }) => title);
  await expect.poll(titles).toEqual(['Scripted title']);
  const { conversationId: id } = await box.status('a');
  await box.ok('stop', 'a');
  await box.ok('history', 'index');
  appendFileSync(join(box.home, '.codex/session_index.jsonl'), `damaged\n${JSON.stringify({ id, thread_name: 'Renamed' })}\n`);
  await expect.poll(titles).toEqual(['Renamed']);
  expect([await found(box, 'untitled'), (await box.ok('history', 'usage')).totals.output]).toMatchObject([[{}], 20]);
});
