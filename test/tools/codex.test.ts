import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { codex } from '../../src/tools/codex/index.js';
import { gone, openBox, withSession } from '../support/box.js';

const said = async (box, key) => (await box.ok('log', key)).flatMap(({ kind, text }) => (kind === 'prompt' ? text : []));

test('a rewind in the pane is followed into its new file, by sends, the log and a fork', async () => {
  const { box } = await withSession('codex');
  for (const text of ['one', 'two']) await box.ask('a', text);
  await box.press('a', 'Escape');
  await box.shows('a', 'esc again');
  await box.press('a', 'Escape');
  await box.shows('a', 'rewind');
  await box.press('a', 'Enter');
  await box.shows('a', 'reverted');
  expect(await box.ask('a', 'three')).toMatchObject({ prompt: 'three', history: ['one'] });
  expect(await said(box, 'a')).toEqual(['one', 'three']);
  await box.ok('fork', 'a', 'b');
  await box.ask('b', 'four');
  expect(await said(box, 'b')).toEqual(['one', 'three', 'four']);
  for (const key of ['a', 'b']) {
    const { messages } = await box.ok('history', 'show', (await box.status(key)).conversationId);
    expect(messages).toEqual(await box.ok('log', key));
  }
  expect((await box.ok('history', 'search', 'one three')).rows).toMatchObject([
    { session: 'agent:main:a@local', deletion: { mode: 'permanent' } },
  ]);
  expect((await box.ok('history', 'usage')).totals.output).toBe(80);
});

test('a conversation begun and ended while no daemon runs is the one resumed, and your own hook still runs', async () => {
  const box = await openBox(['codex']);
  const hook = { type: 'command', command: `touch ${join(box.root, 'hooked')}` };
  box.write(join(box.home, '.codex/hooks.json'), JSON.stringify({ hooks: { SessionStart: [{ hooks: [hook] }] } }));
  const { dialog } = (await box.json('new', 'a', '--tool', 'codex')).value;
  await box.ok(
    'respond',
    'a',
    '--option',
    dialog.options.find(({ label }) => /^Trust all/.test(label)).id,
    '--dialog',
    dialog.id,
  );
  await box.ask('a', 'old');
  expect(existsSync(join(box.root, 'hooked'))).toBe(true);

  const { pid, terminal, conversationId } = await box.status('a');
  const pane = () => box.tmux('capture-pane', '-p', '-t', terminal.pane);
  const enter = async (text) => {
    box.tmux('send-keys', '-t', terminal.pane, '-l', `\x1b[200~${text} \x1b[201~`);
    await expect.poll(pane).toContain(`› ${text}`);
    box.tmux('send-keys', '-t', terminal.pane, 'Enter');
  };
  await box.killDaemon();
  await enter('/new');
  // The UI ignores Enter until the new thread is ready.
  const title = () => box.tmux('display', '-p', '-t', terminal.pane, '#{pane_title}');
  await expect.poll(title).toMatch(new RegExp(`^Ready . (?!${conversationId.slice(0, 29)})`));
  await enter('unseen');
  await expect.poll(pane).toContain('ECHO unseen');
  process.kill(-pid, 'SIGHUP');
  await gone(pid);
  expect((await box.ask('a', 'back')).history).toEqual(['unseen']);
});

test('an edit names its file, and the server and the UI end together even at a dialog', async () => {
  const { box, session } = await withSession('codex', '--arg=--sandbox=read-only');
  await box.exits(5, 'send', 'a', 'RUN EDIT notes.txt', '--wait');
  await expect.poll(async () => (await box.status('a')).dialog.text).toContain('notes.txt');
  const place = { configDir: codex.configDir(box.env), cwd: box.project, env: () => box.env };
  const servers = () => codex.conversations.holders(place, session.conversationId);
  const [first] = servers();
  process.kill(session.pid, 'SIGKILL');
  await gone(first);

  // The resumed conversation is still read-only.
  await box.reaches('a', 'exited');
  await box.exits(5, 'send', 'a', 'RUN EDIT notes.txt', '--wait');
  process.kill(servers()[0], 'SIGKILL');
  await box.reaches('a', 'exited');
  expect(existsSync(join(box.project, 'notes.txt'))).toBe(false);
});

test('commands leave a draft and the settings alone, a panel can be closed, and a chain with a fork is deleted', async () => {
  const { box } = await withSession('codex');
  await box.ok('send', 'a', 'first', '--model', 'scripted-two', '--wait');
  expect(readFileSync(join(box.home, '.codex/config.toml'), 'utf8')).not.toContain('scripted-two');
  await box.type('a', 'a draft');
  expect(await box.exits(3, 'send', 'a', '/new', '--command', '--wait')).toMatchObject({ reason: 'draft' });
  await box.press('a', 'C-u');
  expect((await box.exits(5, 'send', 'a', '/status', '--command', '--wait')).dialog).toMatchObject({ kind: 'menu' });
  await box.ok('interrupt', 'a');

  await box.ok('send', 'a', '/fork', '--command', '--wait');
  expect((await box.ask('a', 'second')).history).toEqual(['first']);
  expect((await box.ok('rm', 'a', '--transcript', '--yes')).deleted).toHaveLength(2);
  expect(box.find(join(box.home, '.codex'), 'rollout-')).toEqual([]);
  // The tool's shared daemon would have copied itself here.
  expect(existsSync(join(box.home, '.codex/packages'))).toBe(false);
});
