import { expect, test } from 'vitest';
import { openBox } from '../support/box.js';
import { addHost } from '../support/hosts.js';
import { store } from '../support/stored.js';

const SHELL = ['--tool', 'shell'];

test('the same key on two hosts is two sessions, and a command and its hints reach only the one that it names', async () => {
  const home = await openBox([]);
  const build = await addHost(home, 'build');
  const here = await home.ok('new', 'a', ...SHELL);
  expect(await home.ok('new', 'a', ...SHELL, '--host', 'Build', { env: { MINE: 'secret' } })).toMatchObject({ cwd: build.home });
  const echo = ['send', 'a@build', 'echo "[$MINE]" x@local', '--wait', '--id', 'one'];
  expect(await home.ok(...echo)).toMatchObject({ address: 'agent:main:a@build', reply: '[] x@local' });
  await home.fails('receipt-not-found', 'receipt', 'one');
  expect((await home.fails('id-conflict', 'send', 'a@build', 'other', '--id', 'one')).hint).toContain('receipt one --host build');
  expect((await home.fails('session-not-found', 'status', 'aa@build')).hint).toBe('Did you mean agent:main:a@build?');
  await home.fails('key-conflict', 'rename', 'a@build', 'b@local');
  await home.fails('key-conflict', 'rm', 'a@build', '--host', 'local');
  expect((await home.ok('rename', 'a@build', 'b')).address).toBe('agent:main:b@build');
  expect((await home.ok('ls')).map(({ address }) => address)).toEqual([here.address, 'agent:main:b@build']);
  expect((await home.ok('ls', '--host', 'local')).map(({ address }) => address)).toEqual([here.address]);
  expect((await home.json('doctor', '--host', 'build')).value.checks.find(({ name }) => name === 'home').detail).toContain(
    build.home,
  );

  const person = home.onTerminal(['attach', 'b@build']);
  await person.shows('x@local');
  person.press('echo typed $((6 * 7))', 'Enter');
  await person.shows('typed 42');
  person.press('C-b', 'd');
  await person.shows('exit 0');

  await home.ok('rm', 'b@build');
  expect([await build.ok('ls'), await home.ok('ls')]).toMatchObject([[], [{ pid: here.pid }]]);
});

test('a call that came over a link is never forwarded, and hosts paired both ways echo nothing', async () => {
  const home = await openBox([]);
  const build = await addHost(home, 'build');
  await build.ok('host', 'add', 'laptop', (await home.ok('pair')).link);
  const heard = [];
  await home.client().subscribe({ onEvent: (event) => heard.push(event) });
  await build.ok('new', 'there', ...SHELL);
  await build.ok('new', 'here@laptop', ...SHELL);
  expect((await home.ok('ls')).map(({ address }) => address)).toEqual(['agent:main:here@local', 'agent:main:there@build']);
  await build.ok('daemon', 'stop');
  const states = (name) => heard.flatMap(({ session }) => (session?.address === `agent:main:${name}` ? session.state : []));
  await expect.poll(() => states('there@build').at(-1)).toBe('unreachable');
  await build.ok('rm', 'there');
  await expect.poll(() => heard.find(({ type }) => type === 'session-deleted')?.address).toBe('agent:main:there@build');
  expect([states('here@build'), states('there@build').includes('exited')]).toEqual([[], false]);
});

test('a call from inside a session manages no host and answers no dialog there, unless its agent may', async () => {
  const home = await openBox([]);
  await addHost(home, 'build');
  const inside = { env: { SIGNALBOX_SESSION: (await home.ok('new', 'a', ...SHELL)).id } };
  for (const command of [
    'pair',
    'pair --host build',
    'host rm build',
    'host add x --ssh y',
    'device rm x',
    'respond a@build allow --dialog x',
  ])
    await home.fails('forbidden', ...command.split(' '), inside);
  home.configure('[agents.main]\nallow = ["hosts"]');
  await home.ok('pair', inside);
});

test('history is one list in order across hosts, usage is one sum, and a conversation resumes only on its owner', async () => {
  const home = await openBox([]);
  const build = await addHost(home, 'build', { tools: ['claude'] });
  const usage = { input_tokens: 10, output_tokens: 5 };
  for (const day of [1, 2, 3, 4]) {
    const message = {
      role: 'assistant',
      id: `m${day}`,
      model: 'claude-sonnet-4-5',
      content: [{ type: 'text', text: 'ok' }],
      usage,
    };
    store(day % 2 ? home : build, `day ${day}`, {
      day: `2026-03-0${day}`,
      rows: [{ type: 'assistant', requestId: `r${day}`, message }],
    });
  }
  const page = await home.ok('history', 'ls', '--limit', '2', '--offset', '1');
  expect(page).toMatchObject({
    rows: [
      { title: 'day 3', host: 'local' },
      { title: 'day 2', host: 'build' },
    ],
    next: 3,
  });
  expect(await home.ok('history', 'usage', '--by', 'model')).toMatchObject({
    totals: { input: 40, output: 20 },
    rows: [{ input: 40 }],
  });
  expect((await home.ok('history', 'show', page.rows[1].ref)).messages[0].text).toBe('day 2');
  await home.fails('key-conflict', 'history', 'resume', page.rows[0].ref, 'a@build');

  await build.ok('run', '--rm', 'remember the wombat');
  await expect.poll(async () => (await home.ok('history', 'search', 'wombat')).rows).toHaveLength(1);
  const [{ ref }] = (await home.ok('history', 'search', 'wombat')).rows;
  expect(await home.ok('history', 'resume', ref, 'a')).toMatchObject({ address: 'agent:main:a@build', resumed: true });
  await home.ok('send', 'a@build', 'and now', '--wait');
  expect((await build.arrivals()).at(-1).history).toEqual(['remember the wombat']);
  expect((await home.ok('history', 'search', 'wombat')).rows[0].session).toBe('agent:main:a@build');

  await build.ok('daemon', 'stop');
  expect(await home.ok('history', 'search', 'day')).toMatchObject({ rows: [{}, {}], hostErrors: [{ host: 'build' }] });
});
