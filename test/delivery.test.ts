import { readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBox, PNG, withSession } from './support/box.js';

test('run starts the daemon and the tool, and prints the reply alone on stdout', async () => {
  const box = await openBox();
  expect(await box.run(['run', '--key', 'fix', 'fix the test'])).toMatchObject({ code: 0, stdout: 'ECHO fix the test\n' });
  expect(await box.ok('send', 'fix', 'now add one', '--wait')).toMatchObject({
    ...{ address: 'agent:main:fix@local', state: 'sent', reason: null, evidence: 'transcript', dialog: null },
    ...{ reply: 'ECHO now add one', turn: { state: 'completed', error: null } },
  });
  expect((await box.arrivals()).at(-1)).toMatchObject({ prompt: 'now add one', history: ['fix the test'] });
  expect(box.log()).not.toContain('fix the test');
});

test('run without a key makes a session of its own, and --rm deletes it', async () => {
  const box = await openBox();
  const [kept, removed] = [await box.ok('run', 'one'), await box.ok('run', '--rm', '-', { stdin: 'two' })];
  expect(removed.reply).toBe('ECHO two');
  expect((await box.ok('ls')).map(({ address }) => address)).toEqual([kept.address]);
  expect(await box.ok('receipt', removed.id)).toEqual(removed);
});

test('an id stands for one content in one session, and equal texts under two ids are two turns', async () => {
  const { box } = await withSession();
  const tries = await Promise.all([1, 2, 3].map(() => box.ok('send', 'a', 'once', '--id', 'x', '--wait')));
  expect(tries).toEqual([tries[0], tries[0], tries[0]]);
  await box.ok('new', 'b', '--tool', 'shell');
  expect(await box.fails('id-conflict', 'send', 'a', 'other', '--id', 'x')).toMatchObject({ id: 'x', exit: 1 });
  await box.fails('id-conflict', 'send', 'b', 'once', '--id', 'x');
  await box.ask('a', 'once');
  expect(await box.prompts()).toEqual(['once', 'once']);
});

test('a prompt that looks like a command or a key reaches the model as text', async () => {
  const { box, session } = await withSession();
  const image = box.write(join(box.project, 'shot.png'), PNG);
  const texts = [
    ...[
      '!touch ran',
      '!touch ran\nmore',
      '/clear',
      ' /exit now',
      '/etc/hosts is wrong',
      '/no/such',
      'exit',
      ':q',
      'Up',
      'C-c',
      '?',
    ],
    ...['# note', 'ends in \\', 'see :smi', 'see @sho', '-x', image, `look at\n${image}`, '\u200b/clear', 'soft\u00adhyphen'],
    ...['[Request interrupted', '<b>bold</b>', 'a\tb'].map((text) => `say ${text}`),
  ];
  for (const text of texts) {
    expect(await box.ok('send', 'a', '--wait', '--', text)).toMatchObject({ state: 'sent', turn: { state: 'completed' } });
  }
  const unwrapped = (await box.prompts()).map((prompt) => prompt.replace(/<\/?pasted_content id="\w+">/g, '').trim());
  expect(unwrapped).toEqual(
    texts.map((text) =>
      text
        .replace(/[\u200b\u00ad]/g, '')
        .replace('\t', '    ')
        .trim(),
    ),
  );
  expect(box.find(box.project, 'ran')).toEqual([]);
  expect(await box.status('a')).toMatchObject({ pid: session.pid, conversationId: session.conversationId });
});

test('--command sends a slash command, and its evidence is only that it was typed', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'before');
  expect(await box.ok('send', 'a', '/clear', '--command')).toMatchObject({ state: 'sent', evidence: 'typed' });
  expect(await box.ask('a', 'after')).toMatchObject({ history: [] });
  expect((await box.status('a')).conversationId).not.toBe(session.conversationId);
  expect(await box.exits(3, 'send', 'a', '!touch x', '--command')).toMatchObject({ reason: 'unsupported' });
  expect((await box.ok('send', 'a', '/nonsense', '--command', '--wait')).reply).toContain('Unknown command');
});

test("a person's draft is set aside and comes back, and is never submitted", async () => {
  const { box } = await withSession();
  await box.type('a', 'my half-typed draft');
  await Promise.all(['first', 'second'].map((text) => box.ok('send', 'a', text, '--wait')));
  await box.shows('a', '❯\u00a0my half-typed draft');
  expect((await box.prompts()).sort()).toEqual(['first', 'second']);
});

test('a draft that could not be restored makes a send wait', async () => {
  const { box } = await withSession();
  await box.type('a', '/mine');
  const { id, state, reason } = await box.ok('send', 'a', 'later');
  expect({ state, reason }).toEqual({ state: 'queued', reason: 'draft' });
  expect(await box.exits(124, 'wait', 'a', '--send', id, '--timeout', '3')).toMatchObject({ state: 'queued', reason: 'draft' });
  await box.press('a', 'C-u');
  await box.ok('wait', 'a', '--send', id);
  expect(await box.prompts()).toEqual(['later']);
});

test('a send waits behind a turn, or with --now is not sent and may be tried again', async () => {
  const { box } = await withSession();
  await box.ok('send', 'a', 'SLOW 4');
  expect(await box.exits(3, 'send', 'a', 'urgent', '--now', '--id', 'n')).toMatchObject({ state: 'not-sent', reason: 'busy' });
  expect(await box.ok('send', 'a', 'patient')).toMatchObject({ state: 'queued', reason: 'busy' });
  expect(await box.status('a')).toMatchObject({
    state: 'working',
    queued: 1,
    lastSend: { id: 'n', state: 'not-sent', reason: 'busy' },
  });
  expect(await box.ok('wait', 'a')).toMatchObject({ state: 'idle', queued: 0, lastSend: { state: 'sent' } });
  await box.ok('send', 'a', 'urgent', '--now', '--id', 'n', '--wait');
  expect(await box.prompts()).toEqual(['SLOW 4', 'patient', 'urgent']);
});

test('a send that was cancelled, expired or cleared is never tried again', async () => {
  const { box } = await withSession();
  const slow = await box.ok('send', 'a', 'SLOW 60');
  for (const id of ['cancelled', 'interrupted']) await box.ok('send', 'a', id, '--id', id);
  expect(await box.exits(3, 'send', 'a', 'expired', '--id', 'expired', '--expires', '300ms', '--wait')).toMatchObject({
    reason: 'expired',
  });
  await box.ok('cancel', 'cancelled');
  await box.fails('not-cancellable', 'cancel', slow.id);
  expect(await box.ok('interrupt', 'a')).toMatchObject({ state: 'idle', queued: 0 });
  expect(await box.exits(7, 'wait', 'a', '--send', slow.id)).toMatchObject({ state: 'sent', turn: { state: 'interrupted' } });
  for (const id of ['cancelled', 'expired', 'interrupted']) {
    expect(await box.exits(3, 'send', 'a', id, '--id', id)).toMatchObject({ state: 'not-sent', reason: id });
  }
  expect(await box.prompts()).toEqual(['SLOW 60']);
});

test('interrupt --keep-queue lets the next send go, and a timeout ends only the waiting', async () => {
  const { box } = await withSession();
  expect(await box.exits(124, 'send', 'a', 'SLOW 60', '--wait', '--timeout', '2')).toMatchObject({ turn: { state: 'running' } });
  const next = await box.ok('send', 'a', 'next');
  await box.ok('interrupt', 'a', '--keep-queue');
  expect((await box.ok('wait', 'a', '--send', next.id)).reply).toBe('ECHO next');
});

test('--steer goes into the running turn, ahead of the queue', async () => {
  const { box } = await withSession('claude', '--arg=--allowedTools=Bash');
  await box.ok('send', 'a', 'RUN until [ -e go ]; do sleep 0.1; done');
  await box.shows('a', 'Running');
  await box.ok('send', 'a', 'queued');
  const steered = await box.ok('send', 'a', 'go left', '--steer');
  expect(steered).toMatchObject({ state: 'sent', evidence: 'transcript' });
  box.write(join(box.project, 'go'), '');
  expect((await box.ok('wait', 'a', '--send', steered.id)).reply).toBe('ECHO go left');
  await box.ok('wait', 'a');
  expect((await box.prompts()).slice(1)).toEqual(['go left', 'queued']);
});

test('--image attaches files as they were when sent', async () => {
  const box = await openBox();
  box.env.SIGNALBOX_HOME = join(box.home, "Ann's state");
  await box.ok('new', 'a');
  const images = [PNG, Buffer.concat([PNG, Buffer.from('x')])].map((bytes, n) =>
    box.write(join(box.project, `my shot ${n}`), bytes),
  );
  await box.ok('send', 'a', 'SLOW 2');
  const { id } = await box.ok('send', 'a', 'compare these', ...images.flatMap((path) => ['--image', path]));
  for (const path of images) box.write(path, 'gone');
  await box.ok('wait', 'a', '--send', id);
  expect((await box.arrivals()).at(-1)).toMatchObject({ images: 2, prompt: expect.stringContaining('compare these') });
});

test('a prompt that the tool hands back is indeterminate, and its text is no draft', async () => {
  const { box } = await withSession('claude', '--env', 'CLAUDE_CODE_MAX_RETRIES=10');
  await box.ask('a', 'fine');
  const { id } = await box.ok('send', 'a', 'FAIL 529');
  await box.press('a', 'Escape');
  expect(await box.exits(4, 'wait', 'a', '--send', id)).toMatchObject({ state: 'indeterminate', reason: 'found-in-composer' });
  expect((await box.ok('receipts', 'a')).map(({ state }) => state)).toEqual(['sent', 'indeterminate']);
  expect(await box.exits(4, 'send', 'a', 'FAIL 529', '--id', id)).toMatchObject({ state: 'indeterminate' });
  expect((await box.ask('a', 'next')).prompt).toBe('next');
  expect(await box.screen('a')).not.toContain('\u00a0FAIL');
});

test('a stopped session refuses sends, and stop clears its queue', async () => {
  const { box } = await withSession();
  const slow = await box.ok('send', 'a', 'SLOW 60');
  const queued = await box.ok('send', 'a', 'never');
  expect(await box.ok('stop', 'a')).toMatchObject({ state: 'stopped', pid: null, queued: 0 });
  expect(await box.ok('receipt', queued.id)).toMatchObject({ state: 'not-sent', reason: 'stopped' });
  await box.exits(7, 'wait', 'a', '--send', slow.id);
  expect(await box.exits(3, 'send', 'a', 'hello')).toMatchObject({ reason: 'session-stopped' });
  await box.fails('session-ended', 'wait', 'a');
  expect(await box.prompts()).toEqual(['SLOW 60']);
});

test('a prompt of very many lines takes the time that it needs, and the next does not join it', async () => {
  const { box } = await withSession();
  const lines = (count) => Array.from({ length: count }, (_, n) => n).join('\n');
  const texts = [lines(12_000), 'next', `⚠️ log\n${lines(30)}${'\n'.repeat(20)}`, lines(150_000)];
  for (const stdin of texts) expect((await box.ok('send', 'a', '-', { stdin })).state).toMatch(/sent|queued/);
  await box.ok('wait', 'a');
  const arrived = (await box.prompts()).map((prompt) => prompt.replace(/<\/?pasted_content[^>]*>/g, '').trim());
  expect(arrived.map((prompt, n) => prompt === texts[n].trim())).toEqual([true, true, true, true]);
  expect((await box.ok('receipts', 'a')).map(({ state }) => state)).toEqual(Array(4).fill('sent'));
});

async function withStalled() {
  const box = await openBox();
  // Behind a wrapper, because tmux wakes a pane's own process as soon as it stops.
  const real = realpathSync(join(box.bin, 'claude'));
  rmSync(join(box.bin, 'claude'));
  box.write(join(box.bin, 'claude'), `#!/bin/sh\n${real} "$@"\n`, 0o755);
  box.write(join(box.project, '.claude/commands/rev.md'), 'Review: $ARGUMENTS');
  await box.ok('run', '--key', 'a', 'zero');
  const { pid } = JSON.parse(readFileSync(box.find(join(box.home, '.claude/sessions'), '.json')[0], 'utf8'));
  process.kill(pid, 'SIGSTOP');
  return { box, pid };
}

test('what a person types just behind a paste is not submitted with it', async () => {
  const { box, pid } = await withStalled();
  const person = box.onTerminal(['attach', 'a'], ['120', '41']);
  await person.shows('ECHO zero');
  const sending = box.json('send', 'a', 'first', '--id', 'first');
  await expect.poll(async () => (await box.json('receipt', 'first')).value.state).toMatch(/delivering|indeterminate/);
  await expect.poll(() => box.tmux('list-buffers')).not.toContain('first');
  await box.press('a', '-l', 'draft');
  process.kill(pid, 'SIGCONT');
  await box.shows('a', 'first draft');
  await sending;
  await box.exits(4, 'wait', 'a', '--send', 'first');
  expect(await box.prompts()).toEqual(['zero']);
});

test('nothing is pasted behind a command that a stalled tool has not read', async () => {
  const { box, pid } = await withStalled();
  const command = await box.ok('send', 'a', '/rev one', '--command');
  await box.exits(124, 'wait', 'a', '--send', command.id, '--timeout', '3s');
  const next = await box.ok('send', 'a', 'next');
  process.kill(pid, 'SIGCONT');
  expect(next).toMatchObject({ state: 'queued', reason: 'unknown-screen' });
  await box.ok('wait', 'a', '--send', next.id);
  expect((await box.prompts()).map((prompt) => prompt.trim())).toEqual(['zero', 'Review: one', 'next']);
});

test('nothing is pasted behind a prompt that a stalled tool has not read', async () => {
  const { box, pid } = await withStalled();
  const first = await box.exits(4, 'send', 'a', 'first');
  const second = await box.ok('send', 'a', 'second');
  box.tmux('resize-window', '-t', (await box.status('a')).terminal.pane, '-x', '100', '-y', '41');
  await box.killDaemon();
  const third = await box.ok('send', 'a', 'third');
  process.kill(pid, 'SIGCONT');
  for (const held of [second, third]) expect(held).toMatchObject({ state: 'queued', reason: 'unknown-screen' });
  await box.ok('wait', 'a', '--send', third.id);
  expect(await box.prompts()).toEqual(['zero', 'first', 'second', 'third']);
  expect(await box.ok('receipt', first.id)).toMatchObject({ state: 'sent', reply: 'ECHO first' });
});

test('a prompt that was handed back and is too long to see whole is kept, since a person may have edited it', async () => {
  const { box } = await withSession('claude', '--env', 'CLAUDE_CODE_MAX_RETRIES=10');
  const { id } = await box.ok('send', 'a', `FAIL 529\n${'line\n'.repeat(60)}the end`);
  await box.press('a', 'Escape');
  await box.exits(4, 'wait', 'a', '--send', id);
  expect((await box.ask('a', 'next')).prompt).toBe('next');
  await expect.poll(() => box.screen('a')).toMatch(/the end\n─/);
});

test('a repeat of run --rm under its id gives the same receipt, and starts nothing', async () => {
  const box = await openBox();
  const run = () => box.ok('run', '--rm', '--id', 'job', 'once');
  expect(await run()).toEqual(await run());
  await box.fails('id-conflict', 'run', '--rm', '--id', 'job', 'other');
  expect([await box.ok('ls'), await box.prompts()]).toEqual([[], ['once']]);
  expect((await box.fails('timeout', 'run', '--timeout', '1ms', 'late')).message).toMatch(/agent:main:run-.*not sent/);
});
