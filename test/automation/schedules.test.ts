import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../src/daemon/daemon.js';
import { openStore } from '../../src/store/store.js';
import { openBox, withSession } from '../support/box.js';

const only = async (box) => (await box.ok('schedule', 'ls'))[0];

function inStore(box, work, migrations = MIGRATIONS) {
  const store = openStore(join(box.paths().dir, 'state.db'), migrations);
  try {
    return work(store);
  } finally {
    store.close();
  }
}

/** In place of waiting. */
const moveFiring = (box, time) =>
  inStore(box, (store) => store.run("UPDATE schedules SET record = json_set(record, '$.timing.nextAt', ?)", time));

test('a timer fires once, though the daemon is killed before it and in the middle of it', async () => {
  const { box } = await withSession();
  const request = ['send', 'a', 'wake up', '--in', '1h', '--id', 't'];
  await box.ok(...request);
  await box.killDaemon();
  moveFiring(box, Date.now() + 2000);
  const unfired = inStore(box, (store) => store.get('SELECT record FROM schedules').record);
  await box.ok('daemon', 'start');
  await expect.poll(box.prompts).toHaveLength(1);
  expect((await box.ok('wait', 'a', '--send', 't')).reply).toBe('ECHO wake up');

  // What a daemon leaves when it dies between storing the send and noting the firing.
  await box.killDaemon();
  inStore(box, (store) => store.run('UPDATE schedules SET closed_at = NULL, record = ?', unfired));
  expect(await box.ok(...request)).toMatchObject({ nextAt: null, fired: 1, receipt: { state: 'sent' } });
  await box.fails('id-conflict', 'send', 'a', 'other', '--in', '1h', '--id', 't');
  await box.fails('not-cancellable', 'schedule', 'rm', 't');
  await box.ok('wait', 'a');
  expect(await box.prompts()).toEqual(['wake up']);
  expect(await box.ok('schedule', 'ls')).toEqual([]);
});

test('the firings missed while the daemon was down make one', async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'echo fired >> log', '--cron', '0 0 1 1 *', '--id', 'yearly');
  await box.killDaemon();
  moveFiring(box, Date.UTC(2020, 0));
  await box.ok('wait', 'a');
  expect(await only(box)).toMatchObject({ fired: 1, skipped: 0, receipt: { id: 'yearly:2020-01-01T00:00:00Z' } });
  expect(Date.parse((await only(box)).nextAt)).toBeGreaterThan(Date.now());
  expect(readFileSync(join(box.project, 'log'), 'utf8')).toBe('fired\n');
});

test('a firing that a crash left half made gets its relay, though the reply before it still waits', async () => {
  const { box } = await withSession();
  await box.exits(5, 'send', 'a', 'RUN touch x', '--wait');
  await box.ok('new', 'sh', '--tool', 'shell');
  await box.ok('send', 'sh', 'true', '--cron', '0 0 1 1 *', '--id', 'y', '--reply-to', 'a');
  const relays = async () => (await box.ok('relay', 'ls')).map(({ state }) => state);
  await box.killDaemon();
  moveFiring(box, Date.UTC(2020, 0));
  await expect.poll(relays).toEqual(['delivering']);

  await box.ok('send', 'sh', 'true', '--id', 'y:2021-01-01T00:00:00Z', '--wait');
  await box.killDaemon();
  moveFiring(box, Date.UTC(2021, 0));
  expect(await only(box)).toMatchObject({ fired: 2, skipped: 0 });
  await expect.poll(relays).toEqual(['delivering', 'delivering']);
});

test('firings do not pile up behind a dialog, and ending the schedule cancels the one that waits', async () => {
  const { box } = await withSession();
  const { dialog } = await box.exits(5, 'send', 'a', 'RUN touch x', '--wait');
  const { id } = await box.ok('send', 'a', 'tick', '--cron', '* * * * * *');
  await expect.poll(async () => (await only(box)).skipped, { interval: 500 }).toBeGreaterThan(1);
  expect((await box.status('a')).queued).toBe(1);
  await box.ok('respond', 'a', 'allow', '--dialog', dialog.id);
  await expect.poll(async () => (await box.prompts()).slice(0, 3)).toEqual(['RUN touch x', 'tick', 'tick']);

  await box.exits(5, 'send', 'a', 'RUN touch y', '--wait');
  await expect.poll(async () => (await box.status('a')).queued, { interval: 500 }).toBe(1);
  expect((await box.ok('schedule', 'rm', id)).receipt).toMatchObject({ state: 'not-sent', reason: 'cancelled' });
  expect(await box.status('a')).toMatchObject({ queued: 0, nextFiring: null });
});

test('a schedule prints its next firing, follows a rename, and ends with its session', async () => {
  const { box } = await withSession('shell');
  const made = await box.run(['send', 'a', 'true', '--cron', '30 3 * * *', '--tz', 'asia/tokyo']);
  expect(made.stdout).toMatch(/next firing \d{4}-\d\d-\d\d 03:30:00 Asia\/Tokyo \(in /);
  expect((await box.ok('send', 'a', 'true', '--at', 'tomorrow 9am', { env: { TZ: 'Asia/Kolkata' } })).nextAt).toMatch(
    /T03:30:00/,
  );
  await box.ok('rename', 'a', 'b');
  await box.ok('new', 'a', '--tool', 'shell');
  expect(await box.ok('schedule', 'ls', 'a')).toEqual([]);
  const [first, ...others] = await box.ok('schedule', 'ls', 'b');
  expect([(await box.status('b')).nextFiring, others.length]).toEqual([first.nextAt, 1]);
  await box.ok('rm', 'b', '--yes');
  await box.fails('schedule-not-found', 'schedule', 'rm', first.id);

  for (const flags of [
    ['--at', '9'],
    ['--in', '20'],
    ['--cron', 'often'],
    ['--at', '9am', '--tz', 'Mars'],
  ])
    expect(await box.fails('invalid-time', 'send', 'a', 'x', ...flags)).toMatchObject({
      exit: 2,
      hint: expect.stringContaining('such as'),
    });
  for (const flags of [
    ['--in', '1m', '--wait'],
    ['--in', '1m', '--at', '9am'],
    ['--tz', 'UTC'],
  ])
    await box.fails('usage', 'send', 'a', 'x', ...flags);
  await box.fails('invalid-prompt', 'send', 'a', '\x07', '--in', '1m');
  expect(await box.ok('schedule', 'ls')).toEqual([]);
});

test('a state.db from before automation opens, and takes a schedule', async () => {
  const box = await openBox([]);
  box.write(join(box.paths().dir, 'state.db'), '');
  inStore(box, () => undefined, MIGRATIONS.slice(0, 1));
  await box.ok('new', 'a', '--tool', 'shell');
  expect(await box.ok('send', 'a', 'true', '--in', '1h')).toMatchObject({ fired: 0, cron: null });
});

test('a timer whose send is refused stays listed, with its text and the reason', async () => {
  const { box } = await withSession('shell');
  const client = box.client();
  await Promise.all([
    client.call('schedules.create', { key: 'a', id: 't', text: 'echo later', in: '2s' }),
    client.call('chat.send', { key: 'a', id: 't', text: 'true' }),
  ]);
  await expect
    .poll(() => box.ok('schedule', 'ls'))
    .toMatchObject([{ text: 'echo later', nextAt: null, error: expect.any(String) }]);
  await box.ok('schedule', 'rm', 't');
  expect(await box.ok('schedule', 'ls')).toEqual([]);
});
