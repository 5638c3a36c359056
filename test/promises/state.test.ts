import { execFileSync } from 'node:child_process';
import { createHash, randomUUID, X509Certificate } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import selfsigned from 'selfsigned';
import { describe, expect, test } from 'vitest';
import { rowsOf, STAND_INS, swapIn, swapped } from '../../scripts/surface/fixture.js';
import { connect } from '../../src/client/node.js';
import { TMUX_CONFIG } from '../../src/terminal/config.js';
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
      ...(session.state === 'stopped' ? [] : ['state', 'pid', 'terminal', 'queued', 'lastSend', 'lastLines']),
    ),
    worktree: session.worktree && without(session.worktree, 'state'),
  }),
  'worktrees.list': (worktree) => without(worktree, 'state'),
  'hosts.list': (host) => without(host, 'state', 'stateSince', 'error', 'version', 'capabilities'),
};

/** A box whose home has that version's state.db, and no daemon yet. Names in the home are spelt out here, as released. */
async function storedHome(version) {
  const box = await openBox([]);
  const receiver = await openReceiver(box);
  const swaps = [
    [STAND_INS.root, box.root],
    [STAND_INS.url, receiver.url],
  ];
  const { writtenAt, config, answers } = JSON.parse(swapped(readFileSync(`${DIR}/state-${version}.json`, 'utf8'), swaps));
  const home = join(box.home, '.local/state/signalbox');
  const state = join(home, 'state.db');
  mkdirSync(home, { recursive: true, mode: 0o700 });
  copyFileSync(`${DIR}/state-${version}.db`, state);
  swapIn(state, swaps);
  box.write(join(box.home, '.config/signalbox/config.toml'), config);
  const rows = rowsOf(state);
  const recordOf = (name) => JSON.parse(rows.sessions.find((row) => row.name === name).record);
  const startAt = (time) =>
    box.ok('daemon', 'start', { env: { NODE_OPTIONS: `--require ${box.write(join(box.root, 'clock.cjs'), clockAt(time))}` } });
  return { box, home, receiver, writtenAt, answers, rows, recordOf, startAt };
}

/** Starts a shell in a pane that is named and stamped as 0.1.0 does it. */
function leavePane({ box, home }, record) {
  const [session, config] = [`sb-${record.id}`, box.write(join(box.root, 'tmux.conf'), TMUX_CONFIG)];
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-f', config, '-S', join(home, 'tmux.sock'), ...args], { env: box.env, encoding: 'utf8' });
  const pid = Number(tmux('new-session', '-d', '-s', session, '-c', record.cwd, '-PF', '#{pane_pid}', '/bin/bash', '--norc'));
  const stamps = {
    '@signalbox-session': record.id,
    '@signalbox-launch': record.launch.id,
    '@signalbox-pid': `${pid}`,
    '@signalbox-record': Buffer.from(JSON.stringify(record)).toString('base64'),
  };
  for (const stamp of Object.entries(stamps)) tmux('set', '-p', '-t', `=${session}:`, ...stamp);
  return { pid, session, tmux };
}

test.each(VERSIONS)('the state.db that %s wrote opens whole, and its open work goes on', async (version) => {
  const { box, receiver, writtenAt, answers, rows, startAt } = await storedHome(version);
  expect(Object.keys(rows).filter((table) => !rows[table].length)).toEqual([]);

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

describe.each(VERSIONS)('what %s left', (version) => {
  test("a home keeps its id, its key, its token and its sessions' environments", async () => {
    const { box, home, writtenAt, recordOf, startAt } = await storedHome(version);
    const pair = await selfsigned.generate([{ name: 'commonName', value: 'signalbox' }], { keyType: 'ec', algorithm: 'sha256' });
    const [hostId, token] = [randomUUID(), 'dummy-token-of-the-port'];
    const files = {
      'host-id': hostId,
      'host-key.pem': `${pair.cert.trim()}\n${pair.private.trim()}`,
      token,
      [`sessions/${recordOf('busy').id}/env.json`]: JSON.stringify({ ...box.env, KEPT: 'since then' }),
    };
    for (const [name, text] of Object.entries(files)) box.write(join(home, name), text, 0o600);

    const client = await connect({ url: (await startAt(writtenAt)).url, token });
    box.afterwards(() => client.close());
    expect(await client.call('hello')).toMatchObject({ hostId });
    const fingerprint = createHash('sha256').update(new X509Certificate(pair.cert).raw).digest('base64url');
    expect((await box.ok('pair')).link).toContain(`.${fingerprint}`);
    expect(await box.ok('send', 'busy', 'echo "[$KEPT]"', '--wait')).toMatchObject({ reply: '[since then]' });
  });

  test.each(['with', 'without'])('a running pane is still ours, %s the state.db', async (having) => {
    const stored = await storedHome(version);
    const { box, home, writtenAt, recordOf, startAt } = stored;
    const { pid, session } = leavePane(stored, recordOf('cut'));
    if (having === 'without') rmSync(join(home, 'state.db'));
    await startAt(writtenAt);
    expect(await box.status('cut')).toMatchObject({ id: recordOf('cut').id, pid, terminal: { session } });
    expect(await box.ok('send', 'cut', 'echo $$', '--wait')).toMatchObject({ reply: `${pid}` });
  });

  test.each([
    ['is typed once if its buffer is still there', true, '[once]'],
    ['is not typed again if its buffer has gone', false, '[]'],
  ])('a send that was being delivered %s', async (_, unpasted, reply) => {
    const stored = await storedHome(version);
    const { box, writtenAt, rows, recordOf, startAt } = stored;
    const { tmux } = leavePane(stored, recordOf('cut'));
    const { attempt } = JSON.parse(rows.sends.find(({ phase }) => phase === 'delivering').send);
    if (unpasted) tmux('set-buffer', '-b', attempt.buffer, 'echo once >> arrived\r');
    await startAt(writtenAt);
    expect(await box.ok('send', 'cut', 'echo "[$(cat arrived 2>/dev/null)]"', '--wait')).toMatchObject({ reply });
    expect(await box.ok('receipt', 'delivering')).toMatchObject({ state: 'sent' });
  });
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
