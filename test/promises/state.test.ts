import { copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rowsOf, STAND_INS, swapIn, swapped } from '../../scripts/surface/fixture.js';
import { connect } from '../../src/client/node.js';
import { openBox } from '../support/box.js';
import { openReceiver } from '../support/receiver.js';

const DIR = 'test/promises';
const VERSIONS = readdirSync(DIR).flatMap((name) => /^state-(.*)\.db$/.exec(name)?.[1] ?? []);
/** Past the longest pause before a notice is tried again. */
const LATER_MS = 11 * 60_000;

/** The daemon's clock starts at this time, so that what was due, open or expired then still is. */
const clockAt = (time) => `
  const [Real, shift] = [Date, ${time - Date.now()}];
  globalThis.Date = class extends Real {
    constructor(...args) { super(...(args.length ? args : [Real.now() + shift])); }
    static now() { return Real.now() + shift; }
  };`;

const without = (value, ...keys) => Object.fromEntries(Object.entries(value).filter(([key]) => !keys.includes(key)));

/** Less what a daemon sees for itself: the panes, the checkout and the other host are not there. */
const STORED = {
  'sessions.list': (session) => ({
    ...without(
      session,
      'notice',
      'stateSince',
      ...(session.state === 'stopped' ? [] : ['state', 'pid', 'terminal', 'queued', 'lastSend']),
    ),
    worktree: session.worktree && without(session.worktree, 'state'),
  }),
  'worktrees.list': (worktree) => without(worktree, 'state'),
  'hosts.list': (host) => without(host, 'state', 'stateSince', 'error', 'version', 'capabilities'),
};

test.each(VERSIONS)('the state.db that %s wrote opens whole, and its open work goes on', async (version) => {
  const box = await openBox([]);
  const receiver = await openReceiver(box);
  const swaps = [
    [STAND_INS.root, box.root],
    [STAND_INS.url, receiver.url],
  ];
  const { writtenAt, config, answers } = JSON.parse(swapped(readFileSync(`${DIR}/state-${version}.json`, 'utf8'), swaps));
  const state = join(box.paths().dir, 'state.db');
  mkdirSync(box.paths().dir, { recursive: true, mode: 0o700 });
  copyFileSync(`${DIR}/state-${version}.db`, state);
  swapIn(state, swaps);
  box.configure(config);
  const rows = rowsOf(state);
  expect(Object.keys(rows).filter((table) => !rows[table].length)).toEqual([]);

  const startAt = (time) =>
    box.ok('daemon', 'start', { env: { NODE_OPTIONS: `--require ${box.write(join(box.root, 'clock.cjs'), clockAt(time))}` } });
  const { url, startedAt } = await startAt(writtenAt);
  expect(Date.parse(startedAt)).toBeLessThan(writtenAt + LATER_MS);
  const client = box.client();
  for (const { method, params, result } of answers)
    expect.soft(await client.call(method, params), method).toMatchObject(STORED[method] ? result.map(STORED[method]) : result);

  expect(await box.ok('send', 'busy', 'echo still-$((6 * 7))', '--id', 'queued', '--wait')).toMatchObject({ reply: 'still-42' });
  expect(await client.call('chat.receipt', { id: 'running' })).toMatchObject({ state: 'sent', turn: { state: 'lost' } });
  await box.fails('id-conflict', 'send', 'fix', 'another prompt', '--id', 'verified');

  const phone = await connect({ url, token: STAND_INS.token });
  expect(await phone.call('devices.list')).toMatchObject([{ name: 'phone', current: true }]);
  phone.close();
  expect((await fetch(`${url}/pair`, { method: 'POST', body: JSON.stringify({ code: STAND_INS.code }) })).status).toBe(200);
  await box.ok('notify', 'test');
  expect(receiver.at('/push')).not.toEqual([]);

  await box.ok('daemon', 'stop');
  await startAt(writtenAt + LATER_MS);
  const heard = () => receiver.notices('/hook');
  const stored = rows.notices.map(({ notice }) => JSON.parse(notice));
  await expect.poll(heard).toEqual(expect.arrayContaining(stored));
  // The marks keep it from telling of those turns afresh.
  const ofFix = (notices) => notices.filter(({ address }) => address === 'agent:main:fix@local');
  expect(ofFix(heard())).toEqual(ofFix(stored));
});

test('this version has a state.db here, with every table that it has today', async () => {
  const box = await openBox([]);
  await box.ok('daemon', 'start');
  await box.ok('daemon', 'stop');
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const copy = join(box.root, 'kept.db');
  copyFileSync(`${DIR}/state-${version}.db`, copy);
  expect(Object.keys(rowsOf(copy)), 'Run `npm run surface:state`').toEqual(
    Object.keys(rowsOf(join(box.paths().dir, 'state.db'))),
  );
});
