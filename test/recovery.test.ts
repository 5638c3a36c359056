import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../src/daemon/daemon.js';
import { Sends } from '../src/delivery/sends.js';
import { openStore } from '../src/store/store.js';
import { gone, withSession } from './support/box.js';

test('a retry under one id arrives once, wherever kill -9 falls', async () => {
  const { box } = await withSession();
  const client = box.client();
  const texts = [];
  for (const [n, step] of ['queued', 'delivering', 'sent', 'queued', 'delivering', 'sent'].entries()) {
    const [id, text] = [`id-${n}`, n < 3 ? `prompt ${n}` : `staged ❤️ ${n}`];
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
  expect(await box.prompts()).toEqual(texts);
});

/** Leaves what a daemon leaves when it dies just after committing `delivering`, and returns a way to do its next steps. */
async function crashWhileDelivering(box, session, text, keys) {
  await box.ok('send', 'a', 'SLOW 2');
  await box.ok('send', 'a', text, '--id', 'x');
  await box.killDaemon();
  await expect.poll(() => box.tmux('capture-pane', '-p', '-t', session.terminal.pane)).toMatch(/ECHO SLOW 2[\s\S]*done/);
  const store = openStore(join(box.paths().dir, 'state.db'), MIGRATIONS);
  const sends = new Sends(store);
  const [buffer, submitBuffer] = keys.map((data, n) => {
    box.tmux('set-buffer', '-b', `send-x-${n}`, data);
    return `send-x-${n}`;
  });
  const launchId = box.tmux('show', '-pv', '-t', session.terminal.pane, '@signalbox-launch');
  const mark = { conversationId: session.conversationId, position: 0 };
  const attempt = { buffer, submitBuffer: submitBuffer && `${buffer}-submit`, launchId, at: Date.now(), mark };
  if (submitBuffer) box.tmux('set-buffer', '-b', submitBuffer, '-n', attempt.submitBuffer);
  sends.save([{ ...sends.get('x'), state: 'delivering', attempt }]);
  store.close();
  return {
    paste: () => box.tmux('paste-buffer', '-dr', '-b', buffer, '-t', session.terminal.pane),
    drop: () => box.tmux('delete-buffer', '-b', buffer),
  };
}

test.each([
  ['before the paste goes back to the queue', ['\x1b[200~hello\x1b[201~\r'], false],
  ['after the paste is proved from the transcript', ['\x1b[200~hello\x1b[201~\r'], true],
  ['between the text and its Enter is finished', ['\x1b[200~hello\x1b[201~', '\r'], true],
])('an attempt cut off %s', async (_name, keys, pasted) => {
  const { box, session } = await withSession();
  const attempt = await crashWhileDelivering(box, session, 'hello', keys);
  if (pasted) attempt.paste();
  expect(await box.ok('wait', 'a', '--send', 'x')).toMatchObject({ state: 'sent', reply: 'ECHO hello' });
  expect(await box.prompts()).toEqual(['SLOW 2', 'hello']);
});

test('with neither witness nor evidence a send is indeterminate, is never retyped, and is sent once evidence turns up', async () => {
  const { box, session } = await withSession();
  (await crashWhileDelivering(box, session, 'hello', ['hello'])).drop();
  expect(await box.exits(4, 'send', 'a', 'hello', '--id', 'x')).toMatchObject({ state: 'indeterminate', reason: 'no-evidence' });
  await box.ask('a', 'next');
  expect(await box.prompts()).toEqual(['SLOW 2', 'next']);
  await box.type('a', 'hello');
  await box.press('a', 'Enter');
  await expect.poll(async () => (await box.ok('receipt', 'x')).reply).toBe('ECHO hello');
});

test('a turn, a queue and a dialog all outlive the daemon', async () => {
  const { box, session } = await withSession();
  const asked = await box.ok('send', 'a', 'RUN touch made\nAFTER 2');
  const queued = await box.ok('send', 'a', 'next');
  await box.killDaemon();
  await expect.poll(() => box.tmux('capture-pane', '-p', '-t', session.terminal.pane)).toContain('Do you want to proceed?');
  const { dialog } = await box.exits(5, 'wait', 'a');
  expect(dialog.request.input.command).toBe('touch made');
  await box.ok('daemon', 'stop');
  expect(await box.status('a')).toMatchObject({ state: 'waiting', dialog, pid: session.pid, queued: 1 });
  await box.ok('respond', 'a', 'allow', '--dialog', dialog.id);
  expect((await box.ok('wait', 'a', '--send', queued.id)).reply).toBe('ECHO next');
  expect(await box.ok('receipt', asked.id)).toMatchObject({ reply: 'DONE', turn: { state: 'completed' } });
  expect(await box.screen('a')).not.toMatch(/hook (failed|error)/i);
});

test('a killed tool loses its turn, and the queue goes on in a relaunch', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'first');
  const [slow, next] = [await box.ok('send', 'a', 'SLOW 60'), await box.ok('send', 'a', 'next')];
  process.kill(session.pid, 'SIGKILL');
  expect(await box.exits(7, 'wait', 'a', '--send', slow.id)).toMatchObject({ state: 'sent', turn: { state: 'lost' } });
  await box.ok('wait', 'a', '--send', next.id);
  expect((await box.arrivals()).at(-1)).toMatchObject({ prompt: 'next', history: ['first', 'SLOW 60'] });
});

test('a pane with no record is adopted from its stamp, with its conversation', async () => {
  const { box, session } = await withSession('claude', '--role', 'ROLE_KEPT');
  await box.ask('a', 'first');
  await box.ok('label', 'a', 'kept');
  await box.ok('rename', 'a', 'b');
  await box.ok('daemon', 'stop');
  for (const path of box.find(box.paths().dir, 'state.db')) rmSync(path);
  const { id, pid, conversationId, roleHash } = session;
  expect(await box.status('b')).toMatchObject({ id, pid, conversationId, roleHash, label: 'kept', state: 'idle' });
  await box.ok('restart', 'b');
  expect(await box.ask('b', 'second')).toMatchObject({ history: ['first'], role: 'ROLE_KEPT' });
});

test('a pane is adopted and takes prompts even when the whole home is lost', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'first');
  await box.ok('daemon', 'stop');
  for (const path of [...box.find(box.paths().dir, 'state.db'), join(box.paths().dir, 'sessions')])
    rmSync(path, { recursive: true });
  expect(await box.ask('a', 'second')).toMatchObject({ history: ['first'], conversation: session.conversationId });
});
