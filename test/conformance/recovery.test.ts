import { expect, test } from 'vitest';
import { gone } from '../support/box.js';
import { forEachTool, outcome } from './tools.js';

forEachTool(({ start }) => {
  test('a retry under one id arrives once, wherever kill -9 of the daemon falls', async () => {
    const { box } = await start();
    const client = box.client();
    const texts = [];
    for (const [n, step] of ['queued', 'delivering', 'sent', 'queued', 'delivering', 'sent'].entries()) {
      const [id, text] = [`id-${n}`, n < 3 ? `prompt ${n}` : `with ❤️ ${n}`];
      const { pid } = await box.ok('daemon', 'start');
      const stop = await client.subscribe({
        onEvent({ receipt }) {
          if (receipt?.id !== id || receipt.state !== step) return;
          stop();
          process.kill(pid, 'SIGKILL');
        },
      });
      expect([0, 4]).toContain((await box.json('send', 'a', text, '--id', id, '--wait')).code);
      await gone(pid);
      expect(await box.ok('send', 'a', text, '--id', id, '--wait')).toMatchObject({ state: 'sent', reply: `ECHO ${text}` });
      texts.push(text);
    }
    expect((await box.prompts()).map((prompt) => prompt.trim())).toEqual(texts);
  });

  test('a turn, a queue and a dialog all outlive the daemon', async () => {
    const { box, session } = await start();
    const asked = await box.ok('send', 'a', 'RUN touch made\nAFTER 3');
    const queued = await box.ok('send', 'a', 'next');
    const pane = () => box.tmux('capture-pane', '-p', '-t', session.terminal.pane);
    await expect.poll(box.prompts).toHaveLength(1);
    await box.killDaemon();
    // The dialog opens while no daemon runs: the command is then on screen a second time.
    await expect.poll(() => pane().split('touch made').length).toBeGreaterThan(2);
    const { dialog } = await box.exits(5, 'wait', 'a');
    expect(dialog).toMatchObject({ kind: 'permission', text: expect.stringContaining('touch made') });
    await box.ok('daemon', 'stop');
    expect(await box.reaches('a', 'waiting')).toMatchObject({ dialog, pid: session.pid, queued: 1 });
    await box.ok('respond', 'a', 'allow', '--dialog', dialog.id);
    expect((await outcome(box, queued)).reply).toBe('ECHO next');
    expect(await box.ok('receipt', asked.id)).toMatchObject({ reply: 'DONE', turn: { state: 'completed' } });
    expect(pane()).not.toMatch(/hook.*(failed|error)/i);
  });

  test('a killed tool loses its turn, and the queue goes on in its own conversation', async () => {
    const { box, session } = await start();
    await box.ask('a', 'first');
    const [slow, next] = [await box.ok('send', 'a', 'SLOW 60'), await box.ok('send', 'a', 'next')];
    await expect.poll(box.prompts).toHaveLength(2);
    process.kill(-session.pid, 'SIGKILL');
    expect(await outcome(box, slow)).toMatchObject({ state: 'sent', turn: { state: 'lost' } });
    expect((await outcome(box, next)).reply).toBe('ECHO next');
    const arrivals = await box.arrivals();
    expect(arrivals.map(({ prompt }) => prompt.trim())).toEqual(['first', 'SLOW 60', 'next']);
    expect(arrivals.at(-1).history[0].trim()).toBe('first');
  });
});
