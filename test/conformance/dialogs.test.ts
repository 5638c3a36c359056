import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBox } from '../support/box.js';
import { forEachTool, outcome } from './tools.js';

const opens = (box, text) => box.exits(5, 'send', 'a', text, '--wait');
const respond = (box, { dialog }, ...answer) => box.ok('respond', 'a', ...answer, '--dialog', dialog.id);

forEachTool(({ tool, scripting, start }) => {
  test('no send answers a permission dialog; deny and interrupt refuse it, and allow is once only', async () => {
    const { box } = await start();
    const made = () => existsSync(join(box.project, 'made'));
    const asked = await opens(box, 'RUN touch made');
    expect(asked.dialog).toMatchObject({ kind: 'permission', text: expect.stringContaining('touch made') });
    const words = ['stop', 'y', '1'];
    for (const word of words) {
      expect(await box.ok('send', 'a', word)).toMatchObject({ state: 'queued', reason: 'prompt-waiting' });
      expect(await box.exits(3, 'send', 'a', word, '--now')).toMatchObject({ reason: 'prompt-waiting' });
      expect(await box.exits(3, 'send', 'a', word, '--steer')).toMatchObject({ reason: 'steer-unsupported' });
    }
    expect((await box.exits(5, 'wait', 'a')).dialog).toEqual(asked.dialog);
    await respond(box, asked, 'deny');
    await box.ok('wait', 'a');
    expect(await outcome(box, asked)).toMatchObject({ state: 'sent', turn: { state: 'interrupted' } });
    expect((await box.prompts()).map((prompt) => prompt.trim())).toEqual(['RUN touch made', ...words]);

    const second = await opens(box, 'RUN touch made');
    await box.fails('stale-dialog', 'respond', 'a', 'allow', '--dialog', asked.dialog.id);
    expect(await box.ok('interrupt', 'a')).toMatchObject({ state: 'idle', dialog: null });
    expect(await outcome(box, second)).toMatchObject({ turn: { state: 'interrupted' } });
    expect(made()).toBe(false);

    const third = await opens(box, 'RUN touch made');
    await respond(box, third, 'allow');
    expect(await outcome(box, third)).toMatchObject({ reply: 'DONE', turn: { state: 'completed' } });
    expect(made()).toBe(true);
    expect((await opens(box, 'RUN touch made')).dialog.kind).toBe('permission');
  });

  test('a dialog that a person closes in the pane is seen to close', async () => {
    const { box } = await start();
    const asked = await opens(box, 'RUN touch made');
    // A tool may hold a dialog back, or ignore keys, for its first moments.
    const pressed = async () => (await box.status('a')).dialog && box.press('a', 'Escape').then(() => 'again');
    await expect.poll(pressed, { interval: 2500 }).toBeNull();
    expect((await outcome(box, asked)).turn.state).toBe('interrupted');
    expect((await box.ask('a', 'next')).prompt.trim()).toBe('next');
    expect(existsSync(join(box.project, 'made'))).toBe(false);
  });

  test.runIf(scripting.asksQuestions)('a question takes an option, or free text', async () => {
    const { box } = await start();
    const asked = await opens(box, 'ASK');
    expect(asked.dialog).toMatchObject({ kind: 'question', text: expect.stringContaining('Which colour?') });
    await box.fails('invalid-answer', 'respond', 'a', 'allow', '--dialog', asked.dialog.id);
    await respond(box, asked, '--option', asked.dialog.options.find(({ label }) => label === 'Blue').id);
    expect((await outcome(box, asked)).turn.state).toBe('completed');
    expect((await box.results()).at(-1)).toContain('Blue');

    await respond(box, await opens(box, 'ASK'), '--text', 'a deep teal');
    await box.ok('wait', 'a');
    expect((await box.results()).at(-1)).toContain('a deep teal');
  });

  test.runIf(scripting.asksTrust)('folder trust waits for a person with the prompt queued, unless --trust is given', async () => {
    const box = await openBox([tool.name]);
    const [one, two] = ['one', 'two'].map((name) => mkdirSync(join(box.root, name), { recursive: true }));
    const asked = await box.exits(5, 'run', '--key', 'a', '--cwd', one, 'hello');
    expect(asked).toMatchObject({ state: 'queued', reason: 'prompt-waiting', dialog: { kind: 'trust' } });
    await respond(box, asked, 'allow');
    expect((await outcome(box, asked)).reply).toBe('ECHO hello');
    await box.ok('rm', 'a');
    expect((await box.ok('run', '--cwd', two, '--trust', 'trusted')).reply).toBe('ECHO trusted');
  });
});
