import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBox, PNG, withSession } from '../support/box.js';

const opens = (box, text) => box.exits(5, 'send', 'a', text, '--wait');
const respond = (box, { dialog }, ...answer) => box.ok('respond', 'a', ...answer, '--dialog', dialog.id);

test('the extension does nothing in a Gemini that the agent or the user starts', async () => {
  const { box, session } = await withSession('gemini', '--role', 'ROLE_ONE, ask @nobody', '--arg=--yolo');
  await box.ok('send', 'a', 'RUN gemini -p inner', '--wait');
  await box.ok('run', '--tool', 'shell', 'gemini -p outside');
  expect((await box.arrivals()).map(({ prompt, role }) => [prompt, role])).toEqual([
    ['RUN gemini -p inner', 'ROLE_ONE'],
    ['inner', undefined],
    ['outside', undefined],
  ]);
  expect((await box.status('a')).conversationId).toBe(session.conversationId);

  await box.ok('send', 'a', '/clear', '--command', '--wait');
  expect(await box.ask('a', 'after')).toMatchObject({ role: 'ROLE_ONE', history: [] });
  await box.ok('restart', 'a');
  expect(readdirSync(join(box.home, '.gemini/extensions/signalbox/roles'))).toHaveLength(1);
});

test('a switch of model leaves the settings alone, and a failed one sends nothing', async () => {
  const box = await openBox(['gemini']);
  const settings = () => readFileSync(join(box.home, '.gemini/settings.json'), 'utf8');
  const before = settings();
  await box.ok('new', 'a');
  await box.ask('a', 'first');
  await box.ok('restart', 'a');
  expect(await box.exits(3, 'send', 'a', 'no', '--model', 'nonsense', '--wait')).toMatchObject({
    reason: 'model-switch-failed',
    detail: expect.stringContaining('Invalid model'),
  });
  await box.ok('send', 'a', '/clear', '--command', '--wait');
  await box.ok('send', 'a', 'yes', '--model', 'gemini-2.5-pro', '--wait');
  expect(await box.arrivals()).toMatchObject([{ prompt: 'first' }, { prompt: 'yes', model: 'gemini-2.5-pro' }]);
  expect(settings()).toBe(before);
});

test('several questions are answered at once, and neither that nor an interrupt harms a draft', async () => {
  const { box } = await withSession('gemini');
  await respond(box, await opens(box, 'ASK MANY'), '--text', 'teal', '--option', '2.1', '--option', '2.3');
  await box.ok('wait', 'a');
  expect((await box.results()).at(-1)).toMatch(/teal.*Cheese, Basil/);

  const { id } = await box.ok('send', 'a', 'ASK MANY\nAFTER 4');
  await box.reaches('a', 'working');
  await box.type('a', 'a draft');
  await respond(box, await box.exits(5, 'wait', 'a', '--send', id), '--option', '1.2', '--option', '2.2', '--text', 'ham');
  await box.ok('wait', 'a', '--send', id);
  expect((await box.results()).at(-1)).toMatch(/Blue.*Olives, ham/);
  await box.shows('a', '> a draft');

  await box.press('a', 'C-u');
  await box.ok('send', 'a', 'SLOW 60');
  await box.shows('a', '0 1 2');
  await box.type('a', 'another draft');
  await box.ok('interrupt', 'a');
  await box.shows('a', '> another draft');
});

test('a file is named, included or copied as asked, and a prompt with a slash outlives a resume', async () => {
  const { box } = await withSession('gemini');
  box.write(join(box.project, 'a.txt'), 'contents');
  const texts = ['/clear', '? what', 'a.txt', 'see @a.txt'];
  for (const text of texts) await box.ask('a', text);
  await box.ok('restart', 'a');
  await box.ok('send', 'a', 'look', '--image', box.write(join(box.root, 'shot'), PNG), '--wait');
  const { prompt, history } = (await box.arrivals()).at(-1);
  expect(history.map((text) => text.replace('\u2060', ''))).toEqual(texts);
  expect(readFileSync(/\/\S+\.png/.exec(prompt)[0])).toEqual(PNG);

  const { conversationId } = await box.status('a');
  await box.ok('rm', 'a', '--transcript', '--yes');
  expect(box.find(join(box.home, '.gemini'), conversationId.slice(0, 8))).toEqual([]);
});

test('a conversation that a person opens with /resume is followed, and survives /compress', async () => {
  const { box, session } = await withSession('gemini');
  await box.ask('a', 'first');
  await box.ok('reset', 'a');
  await box.ok('send', 'a', '/resume', '--command');
  await box.shows('a', 'Chat Sessions');
  expect(await box.exits(3, 'send', 'a', 'early', '--now')).toMatchObject({ state: 'not-sent' });
  await box.press('a', 'Enter');
  await box.shows('a', 'ECHO first');
  expect(await box.ask('a', 'second')).toMatchObject({ history: ['first'] });
  expect((await box.status('a')).conversationId).toBe(session.conversationId);

  await box.ok('send', 'a', '/compress', '--command', '--wait');
  expect((await box.ok('send', 'a', 'second', '--wait')).reply).toBe('ECHO second');
});

test('a second launch in the folder does not cost an unprompted session its conversation', async () => {
  const { box } = await withSession('gemini');
  await box.ok('new', 'b', '--tool', 'gemini');
  await box.ask('a', 'first');
  await box.ok('restart', 'b');
  expect(await box.ok('restart', 'a')).toMatchObject({ resumed: true });
  expect((await box.ask('a', 'second')).history).toEqual(['first']);
});
