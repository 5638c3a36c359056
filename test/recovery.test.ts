import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../src/daemon/daemon.js';
import { Sends } from '../src/delivery/sends.js';
import { openStore } from '../src/store/store.js';
import { gone, withSession } from './support/box.js';

/** Leaves what a daemon leaves when it dies just after committing `delivering`, and returns a way to do its next steps. */
async function crashWhileDelivering(box, session, text, keys) {
  // Over the socket: on a busy machine, starting two commands outlasts the turn that is to hold the send back.
  const client = box.client();
  const { pid } = await client.call('daemon.status');
  await client.call('chat.send', { key: 'a', text: 'SLOW 2' });
  await client.call('chat.send', { key: 'a', text, id: 'x' });
  process.kill(pid, 'SIGKILL');
  await gone(pid);
  await expect.poll(() => box.tmux('capture-pane', '-p', '-t', session.terminal.pane)).toMatch(/ECHO SLOW 2[\s\S]*done/);
  const store = openStore(join(box.paths().dir, 'state.db'), MIGRATIONS);
  const sends = new Sends(store);
  expect(sends.get('x').state).toBe('queued');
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

test('a tool that dies with focus reports on, while a person is attached, leaves tmux and its last lines whole', async () => {
  let { box, session } = await withSession('shell');
  // A value that begins with 0 is false to tmux's `if`.
  const client = box.client();
  while (!box.tmux('display', '-p', '-t', session.terminal.pane, '#{@signalbox-launch}').startsWith('0'))
    session = await client.call('sessions.restart', { key: 'a' });
  const other = await box.ok('new', 'b', '--tool', 'shell');
  const person = box.onTerminal(['attach', 'a']);
  await person.shows('agent:main:a');
  await box.ok('send', 'a', String.raw`printf '\033[?1004h\033[?1049h'; echo last $((6 * 7)) 'é\\'`, '--wait');
  process.kill(-session.pid, 'SIGKILL');
  expect((await box.reaches('a', 'exited')).lastLines.join('\n')).toContain('last 42 é\\\\\n');
  await person.shows('last 42');
  await box.ok('restart', 'a');
  expect(await box.status('b')).toMatchObject({ state: 'idle', pid: other.pid });
});
