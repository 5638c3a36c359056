import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { gone, openBox, withSession } from '../support/box.js';

/** Sends a prompt that opens a dialog. */
const opens = (box, text) => box.exits(5, 'send', 'a', text, '--wait');
const respond = (box, { dialog }, ...answer) => box.ok('respond', 'a', ...answer, '--dialog', dialog.id);
const outcome = async (box, { id }) => (await box.json('wait', 'a', '--send', id)).value;

test('allow is once only, and the id of a closed dialog answers no other', async () => {
  const { box } = await withSession();
  const first = await opens(box, 'RUN touch made');
  await respond(box, first, 'allow');
  expect(await outcome(box, first)).toMatchObject({ reply: 'DONE', turn: { state: 'completed' } });
  expect(existsSync(join(box.project, 'made'))).toBe(true);

  const second = await opens(box, 'RUN touch made');
  await box.fails('stale-dialog', 'respond', 'a', 'allow', '--dialog', first.dialog.id);
  await box.fails('usage', 'respond', 'a', 'allow');
  await box.fails('invalid-answer', 'respond', 'a', '--option', 'nope', '--dialog', second.dialog.id);
  await respond(box, second, '--text', 'use git instead');
  await outcome(box, second);
  expect((await box.results()).at(-1)).toContain('use git instead');

  await respond(box, await opens(box, 'RUN touch made'), '--option', 'always');
  await box.ok('send', 'a', 'RUN touch made', '--wait');
});

test('the printed respond command answers the dialog, and leaves a draft alone', async () => {
  const { box } = await withSession();
  const { code, stderr } = await box.run(['send', 'a', 'RUN touch made', '--wait']);
  expect(code).toBe(5);
  expect(await box.run(/signalbox (respond .* allow .*)/.exec(stderr)[1].split(' '))).toMatchObject({ code: 0 });
  await box.ok('wait', 'a');

  const { id } = await box.ok('send', 'a', 'RUN touch more\nAFTER 2');
  await box.type('a', 'a draft');
  await respond(box, await box.exits(5, 'wait', 'a', '--send', id), 'allow');
  await box.ok('wait', 'a');
  await box.shows('a', '\u00a0a draft');
  expect(box.find(box.project, 'm').length).toBe(2);
});

test('questions take an option, free text, several answers and a multi-select', async () => {
  const { box } = await withSession();
  const one = await opens(box, 'ASK');
  expect(one.dialog).toMatchObject({
    kind: 'question',
    text: 'Which colour?',
    options: [{ id: '1' }, { id: '2', label: 'Blue' }],
  });
  await box.fails('invalid-answer', 'respond', 'a', 'allow', '--dialog', one.dialog.id);
  await respond(box, one, '--option', '2');
  await respond(box, await opens(box, 'ASK'), '--text', 'A "deep" teal');
  const many = await opens(box, 'ASK MANY');
  expect(many.dialog.questions.map(({ multiSelect }) => multiSelect)).toEqual([false, true]);
  await box.fails('invalid-answer', 'respond', 'a', '--option', '1.1', '--dialog', many.dialog.id);
  await respond(box, many, '--option', '1.1', '--option', '2.1', '--option', '2.3');
  await box.ok('wait', 'a');
  expect(await box.results()).toEqual(
    [/Blue/, /deep.*teal/, /Red.*Cheese, Basil/].map((pattern) => expect.stringMatching(pattern)),
  );
});

test('a plan is shown whole, and can be approved', async () => {
  const { box } = await withSession('claude', '--arg=--permission-mode=plan');
  const asked = await opens(box, 'PLAN');
  expect(asked.dialog).toMatchObject({ kind: 'plan', text: '1. Read the code\n2. Fix the bug' });
  await respond(box, asked, 'allow');
  expect(await outcome(box, asked)).toMatchObject({ turn: { state: 'completed' } });
  expect((await box.results()).at(-1)).toContain('approved');
});

test('declining to trust a folder ends the session, and its queue with it', async () => {
  const box = await openBox();
  const asked = await box.exits(5, 'run', '--key', 'a', '--cwd', box.bin, 'hello');
  await respond(box, asked, 'deny');
  expect(await outcome(box, asked)).toMatchObject({ state: 'not-sent', reason: 'launch-failed' });
  expect((await box.status('a')).state).toBe('exited');
});

test('Esc, "No" and "Yes" in the pane are seen', async () => {
  const { box } = await withSession();
  const slow = await box.ok('send', 'a', 'SLOW 60');
  await box.shows('a', 'tokens');
  await box.press('a', 'Escape');
  expect(await outcome(box, slow)).toMatchObject({ turn: { state: 'interrupted' } });

  for (const [digit, state] of [
    ['4', 'interrupted'],
    ['1', 'completed'],
  ]) {
    const asked = await opens(box, `RUN touch ${state}`);
    await box.shows('a', 'Do you want to proceed?');
    // The dialog ignores keys at first, so press until it has gone.
    await expect
      .poll(async () => (await box.status('a')).dialog && box.press('a', digit).then(() => 'pressed'), { interval: 1000 })
      .toBeNull();
    expect(await outcome(box, asked)).toMatchObject({ turn: { state } });
    expect(await box.status('a')).toMatchObject({ state: 'idle', dialog: null });
  }
  expect((await opens(box, 'RUN touch third')).dialog.text).toBe('Bash: touch third');
});

test("a turn lasts until its background subagent has reported, and that subagent's dialog can be answered", async () => {
  const { box } = await withSession();
  const { id } = await box.ok('send', 'a', 'SUBAGENT SLOW 4');
  await box.shows('a', 'DONE');
  expect((await box.status('a')).state).toBe('working');
  expect(await outcome(box, { id })).toMatchObject({ reply: 'ok', turn: { state: 'completed' } });

  const asked = await opens(box, 'SUBAGENT RUN touch by-subagent');
  expect(asked.dialog).toMatchObject({ kind: 'permission', text: expect.stringContaining('touch by-subagent') });
  await respond(box, asked, 'allow');
  await box.ok('wait', 'a');
  expect(existsSync(join(box.project, 'by-subagent'))).toBe(true);

  const endless = await box.ok('send', 'a', 'SUBAGENT SLOW 120');
  await expect.poll(async () => (await box.ok('log', 'a')).at(-1).text).toBe('DONE');
  expect((await box.ok('interrupt', 'a')).state).toBe('idle');
  expect((await outcome(box, endless)).turn.state).not.toBe('running');
});

test.each([
  ['the transcript view', 'C-o', 'C-o'],
  ['the history search', 'C-r', 'Escape'],
])('%s is an unknown screen, and is never typed into', async (_name, enter, leave) => {
  const { box } = await withSession();
  await box.ask('a', 'first');
  await box.press('a', enter);
  await expect.poll(async () => (await box.status('a')).state).toMatch(/unknown|waiting/);
  const { id, state } = await box.ok('send', 'a', 'later');
  expect(state).toBe('queued');
  expect(await box.ok('explain', 'a')).toMatchObject({
    obstacle: expect.stringMatching(/unknown-screen|prompt-waiting/),
    evidence: expect.arrayContaining([{ source: 'screen', says: expect.not.stringContaining('the composer') }]),
  });
  await box.press('a', leave);
  await box.ok('wait', 'a', '--send', id);
  expect(await box.prompts()).toEqual(['first', 'later']);
});

test('a menu is a dialog, which deny closes', async () => {
  const { box } = await withSession();
  const asked = await box.exits(5, 'send', 'a', '/model', '--command', '--wait');
  expect(asked.dialog.kind).toBe('menu');
  expect(asked.dialog.options.length).toBeGreaterThan(1);
  await box.fails('invalid-answer', 'respond', 'a', 'allow', '--dialog', asked.dialog.id);
  await respond(box, asked, 'deny');
  expect((await box.ask('a', 'hello')).prompt).toBe('hello');
});

test('a call from inside a session answers dialogs only if its agent may', async () => {
  const { box, session } = await withSession();
  const { dialog } = await opens(box, 'RUN touch made');
  const inside = ['respond', 'a', 'allow', '--dialog', dialog.id, { env: { SIGNALBOX_SESSION: session.id } }];
  await box.fails('forbidden', ...inside);
  box.configure('[agents.main]\nallow = ["dialogs"]');
  await box.ok(...inside);
});

test('a tool that is killed at a dialog leaves no hook waiting', async () => {
  const { box, session } = await withSession();
  await box.exits(5, 'send', 'a', 'RUN touch made', '--wait');
  await expect.poll(() => box.find(box.paths().dir, '.ask')).toHaveLength(1);
  const hook = Number.parseInt(basename(box.find(box.paths().dir, '.ask')[0]), 10);
  process.kill(-session.pid, 'SIGKILL');
  await box.reaches('a', 'exited');
  await gone(hook);
});
