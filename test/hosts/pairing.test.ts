import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { freePort } from '../../sandbox/machines.js';
import { openBox } from '../support/box.js';
import { addHost } from '../support/hosts.js';
import { store } from '../support/stored.js';

const codeOf = (link) => /pair=([^.]+)/.exec(link)[1];
const post = (url, body, token?) =>
  fetch(url, { method: 'POST', body: JSON.stringify(body), headers: { authorization: `Bearer ${token}` } });

test('a link works once, its credential is stored hashed, and revoking it cuts what is open', async () => {
  const box = await openBox([]);
  const { url } = await box.ok('daemon', 'start');
  const { link, reachable } = await box.ok('pair');
  expect([link.startsWith(`${url}/#`), reachable]).toEqual([true, false]);
  const { token, deviceId } = await (await post(`${url}/pair`, { code: codeOf(link), name: 'Phone\x1b' })).json();
  expect((await post(`${url}/pair`, { code: codeOf(link) })).status).toBe(401);
  const again = codeOf((await box.ok('pair')).link);
  expect(await (await post(`${url}/pair`, { code: again, token })).json()).toEqual({ token, deviceId });
  expect((await post(`${url}/pair`, { code: again })).status).toBe(401);
  const stored =
    box
      .find(box.paths().dir, 'state.db')
      .map((file) => readFileSync(file, 'latin1'))
      .join() + box.log();
  expect([deviceId, token, codeOf(link)].map((text) => stored.includes(text))).toEqual([true, false, false]);

  const call = (method, params = {}) => post(`${url}/rpc`, { jsonrpc: '2.0', id: 1, method, params }, token);
  for (const way of [{ exec: `touch ${box.root}/ran;` }, { ssh: 'buildbox' }])
    expect((await (await call('hosts.add', { name: 'x', ...way })).json()).error.data.code).toBe('forbidden');
  const spare = (await (await call('devices.pair')).json()).result.link;
  const socket = new WebSocket(`${url}/ws`, { headers: { authorization: `Bearer ${token}` } });
  await once(socket, 'open');
  expect(await box.ok('device', 'ls')).toMatchObject([{ id: deviceId, name: 'Phone', kind: 'browser', connected: true }]);
  await Promise.all([once(socket, 'close'), box.ok('device', 'rm', deviceId)]);
  expect([(await call('hello')).status, (await post(`${url}/pair`, { code: codeOf(spare) })).status]).toEqual([401, 401]);

  const statuses = [];
  for (let n = 0; n < 21; n++) statuses.push((await post(`${url}/pair`, { code: `guess ${n}` })).status);
  expect(statuses).toContain(429);
});

test('the port answers for publicUrl and its sub-path, and for no other site', async () => {
  const box = await openBox([]);
  box.configure('publicUrl = "https://box.example/sb"');
  const { url } = await box.ok('daemon', 'start');
  expect((await box.ok('pair')).link).toMatch(/^https:\/\/box\.example\/sb\/#pair=/);
  const status = async (headers) =>
    (await once(get(`${url}/sb/rpc`, { headers, agent: false }), 'response'))[0].resume().statusCode;
  expect(await status({ host: 'box.example', origin: 'https://box.example' })).toBe(401);
  expect(await status({ host: 'box.example', origin: 'http://box.example' })).toBe(403);
  expect(await status({ host: 'other.example' })).toBe(403);
});

test('a revoked host is cut off, a new credential keeps its refs good, and host rm hands it back', async () => {
  const home = await openBox([]);
  const build = await addHost(home, 'build');
  store(build, 'old work');
  await home.ok('new', 'a@build', '--tool', 'shell');
  const [{ ref }] = (await home.ok('history', 'ls')).rows;
  const [device] = await build.ok('device', 'ls');
  expect(device).toMatchObject({ kind: 'host', connected: true });
  await build.ok('device', 'rm', device.id);
  await expect.poll(async () => (await home.ok('ls'))[0].state).toBe('unreachable');
  expect(await home.fails('host-unreachable', 'status', 'a@build')).toMatchObject({
    exit: 6,
    hint: expect.stringContaining('host add build'),
  });

  for (const _ of [1, 2]) await home.ok('host', 'add', 'BUILD', (await build.ok('pair')).link);
  expect(await build.ok('device', 'ls')).toHaveLength(1);
  await home.ok('history', 'rm', ref, '--yes');
  await home.ok('host', 'rm', 'build');
  expect([await build.ok('device', 'ls'), await home.ok('ls'), (await build.status('a')).state]).toEqual([[], [], 'idle']);
});

test('a name since paired to another machine never receives a delete', async () => {
  const home = await openBox([]);
  const [first, second] = [await addHost(home, 'build'), await openBox([])];
  // The same conversation at the same path, so that only the pairing tells them apart.
  const dir = join(home.root, 'store');
  const id = store(home, 'shared', { dir });
  for (const box of [first, second]) box.configure(`[history]\nclaude = ["${dir}"]`);
  const [{ ref }] = (await home.ok('history', 'ls', '--host', 'build')).rows;

  const { link } = await second.ok('pair');
  await home.fails('host-exists', 'host', 'add', 'build', link);
  await home.ok('host', 'rm', 'build');
  await home.fails('host-not-found', 'history', 'rm', ref, '--yes');
  await home.ok('host', 'add', 'build', link);
  for (const stale of [ref, ref.split('/')[0]]) await home.fails('stale-ref', 'history', 'rm', stale, '--yes');
  await home.fails('stale-ref', 'history', 'resume', ref, 'a');
  await home.fails('key-conflict', 'history', 'rm', ref, '--yes', '--host', 'local');
  expect(home.find(dir, id)).toHaveLength(1);
  await home.ok('history', 'rm', id, '--yes', '--host', 'build');
  expect(home.find(dir, id)).toEqual([]);
});

test('another machine at the same address is refused, and is shown no credential', async () => {
  const [home, first, second] = [await openBox([]), await openBox([]), await openBox([])];
  const listen = `listen = "127.0.0.1:${await freePort('127.0.0.1')}"`;
  first.configure(listen);
  await home.fails('invalid-params', 'host', 'add', 'me', (await home.ok('pair')).link);
  const { link } = await first.ok('pair');
  await home.fails('invalid-params', 'host', 'add', 'build', link.slice(0, -1));
  await home.fails('invalid-params', 'host', 'add', 'local', link);
  await home.ok('host', 'add', 'build', link);
  await first.ok('daemon', 'stop');
  second.configure(listen);
  const offered = (await second.ok('pair')).link;
  expect((await home.fails('host-unreachable', 'new', 'a@build', '--tool', 'shell')).message).toContain(
    'Another machine answers',
  );
  await home.fails('host-changed', 'host', 'add', 'other', offered.slice(0, -43) + link.slice(-43));
  expect([await second.ok('ls'), await second.ok('device', 'ls')]).toEqual([[], []]);
  await home.ok('host', 'add', 'other', offered);
});
