import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outcome } from '../conformance/tools.js';
import { withSession } from '../support/box.js';

const opens = (box, ...words) => box.exits(5, 'send', 'a', ...words, '--wait');
const respond = (box, { dialog }, ...answer) => box.ok('respond', 'a', ...answer, '--dialog', dialog.id);

test('when a model switch fails nothing is sent, and it does not happen later', async () => {
  const { box } = await withSession('copilot', '--model', 'stub-1');
  const settings = () => JSON.parse(readFileSync(join(box.home, '.copilot/settings.json'), 'utf8'));
  const before = settings();
  const failure = { state: 'not-sent', reason: 'model-switch-failed', detail: expect.any(String) };
  expect(await box.exits(3, 'send', 'a', 'lost', '--model', 'no such model', '--wait')).toMatchObject(failure);

  const { pid } = JSON.parse(readFileSync(box.find(box.paths().dir, '.status')[0], 'utf8'));
  process.kill(pid, 'SIGSTOP');
  const unanswered = await box
    .json('send', 'a', 'lost', '--model', 'stub-2', '--wait')
    .finally(() => process.kill(pid, 'SIGCONT'));
  expect(unanswered.value).toMatchObject(failure);
  expect((await box.status('a')).model).toBe('stub-1');
  await box.ask('a', 'kept');
  await box.ok('send', 'a', 'switched', '--model', 'stub-2', '--wait');
  expect(await box.arrivals()).toMatchObject([
    { prompt: 'kept', model: 'stub-1' },
    { prompt: 'switched', model: 'stub-2' },
  ]);
  expect(settings()).toEqual(before);

  for (const arg of ['--ui-server', '--port']) {
    expect((await box.json('new', 'b', '--tool', 'copilot', `--arg=${arg}`)).value.error.message).toContain(arg);
  }
  process.kill(pid, 'SIGKILL');
  await box.press('a', '-l', 'x');
  await box.reaches('a', 'unknown');
});

test('a form takes several answers, an interrupt closes one, and a list can be closed', async () => {
  const { box } = await withSession('copilot');
  const asked = await opens(box, 'ASK MANY');
  await respond(box, asked, '--option', '1.2', '--option', '2.1', '--option', '2.3');
  await outcome(box, asked);
  expect((await box.results()).at(-1)).toMatch(/Blue.*Cheese.*Basil/s);

  const second = await opens(box, 'ASK');
  expect(await box.ok('interrupt', 'a')).toMatchObject({ state: 'idle', dialog: null });
  expect((await outcome(box, second)).turn.state).toBe('interrupted');
  await respond(box, await opens(box, '/model', '--command'), 'deny');
  await box.ok('wait', 'a');

  await box.ok('send', 'a', '/new', '--command', '--wait');
  await box.type('a', 'a draft');
  expect(await box.exits(3, 'send', 'a', '/new', '--command', '--wait')).toMatchObject({ reason: 'draft' });
  expect((await box.ask('a', 'anew')).history).toEqual([]);
  // The tool still holds the conversation that the pane has left.
  expect(await box.ok('rm', 'a', '--transcript', '--yes')).toMatchObject({ deleted: { length: 2 }, kept: [] });
  expect(box.find(join(box.home, '.copilot'), 'events.jsonl')).toEqual([]);
});

test('a steer joins a turn between its tool calls, and a subagent in the background keeps the session working', async () => {
  const { box } = await withSession('copilot', '--arg=--allow-all-tools');
  const first = await box.ok('send', 'a', 'RUN true\nAFTER 4');
  expect(await box.ok('send', 'a', 'left', '--steer', '--wait')).toMatchObject({ state: 'sent', turn: { state: 'completed' } });
  expect((await outcome(box, first)).turn.state).toBe('completed');

  await box.ok('send', 'a', 'SUBAGENT SLOW 120');
  await expect.poll(async () => JSON.stringify(await box.ok('explain', 'a'))).toContain('a subagent is running');
  expect((await box.status('a')).state).toBe('working');
  await box.ok('interrupt', 'a');
  expect((await box.ask('a', 'next')).history).toEqual(['RUN true\nAFTER 4', 'left', 'SUBAGENT SLOW 120']);
});
