import { once } from 'node:events';
import { existsSync, openSync, readFileSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { connect as connectClient } from '../dist/index.js';
import { gone, openBox, withSession } from './support/box.js';

const rpc = (method, params = {}, id = 1) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
const tokenOf = (box) => readFileSync(join(box.paths().dir, 'token'), 'utf8').trim();

/** Writes to the Unix socket, closes that half, and returns every answer. */
async function exchange(path, ...parts) {
  const socket = connect(path);
  for (const part of parts) socket.write(part);
  return (await text(socket.end())).trim().split('\n').map(JSON.parse);
}

async function post(url, headers, body = rpc('hello')) {
  const [response] = await once(request(url, { method: 'POST', headers }).end(body), 'response');
  return { status: response.statusCode, body: JSON.parse(await text(response)) };
}

test('ten commands that race to start the daemon get one, in a private home', async () => {
  const box = await openBox([]);
  await box.fails('daemon-unavailable', 'daemon', 'status');
  const statuses = await Promise.all(Array.from({ length: 10 }, () => box.ok('daemon', 'start')));
  expect(new Set(statuses.map(({ pid }) => pid)).size).toBe(1);
  expect(box.log().match(/"started"/g)).toHaveLength(1);
  await box.fails('daemon-running', 'serve');
  await box.fails('host-not-found', 'daemon', 'stop', '--host', 'other');
  const modes = ['', 'token', 'state.db', 'daemon.sock'].map((name) => statSync(join(box.paths().dir, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);

  await box.ok('daemon', 'stop');
  await gone(statuses[0].pid);
  expect(await box.ok('daemon', 'stop')).toMatchObject({ stopped: false });
  expect((await box.ok('daemon', 'start')).url).toBe(statuses[0].url);
});

test('serve runs in the foreground until a signal', async () => {
  const box = await openBox([]);
  const { child, done } = box.start(['serve']);
  await once(child.stdout, 'readable');
  expect((await box.ok('daemon', 'status')).pid).toBe(child.pid);
  child.kill('SIGINT');
  expect((await done).code).toBe(0);
  expect(existsSync(box.paths().socket)).toBe(false);
});

test('a home too deep for a socket path works', async () => {
  const box = await openBox([]);
  box.env.SIGNALBOX_HOME = join(box.home, ...Array(8).fill('a rather long folder'));
  expect((await box.ok('run', '--tool', 'shell', 'echo deep')).reply).toBe('deep');
  expect(existsSync(join(box.env.SIGNALBOX_HOME, 'state.db'))).toBe(true);
});

test('a malformed or oversized message gets an error, and the connection goes on', async () => {
  const box = await openBox([]);
  const { socket } = await box.ok('daemon', 'start');
  const bad = ['{"secret', Buffer.from([0x22, 0xff, 0x22]), '[]', '{"id":7}', 'x'.repeat(33 * 1024 * 1024)];
  const calls = [
    rpc('sessions.lst', {}, 2),
    rpc('chat.send', { key: 'a', text: 1 }, 3),
    rpc('hello', { extra: 1 }, 4),
    rpc('toString', {}, 5),
  ];
  const answers = await exchange(socket, ...[...bad, ...calls].flatMap((line) => [line, '\n']), rpc('hello', {}, 6));
  const codeOf = (id) => answers.filter((answer) => answer.id === id).map(({ error }) => `${error.code} ${error.data.code}`);
  expect(codeOf(null).sort()).toEqual([
    '-32600 invalid-request',
    '-32600 message-too-large',
    '-32700 parse-error',
    '-32700 parse-error',
  ]);
  expect([7, 2, 3, 4, 5].flatMap(codeOf)).toEqual([
    ...['-32600 invalid-request', '-32601 method-not-found'],
    ...['-32602 invalid-params', '-32602 invalid-params', '-32601 method-not-found'],
  ]);
  expect(answers.find(({ id }) => id === 6).result.capabilities).toContain('chat.send.v1');
  expect(JSON.stringify(answers)).not.toContain('secret');
});

test('the port needs the token, and refuses other sites', async () => {
  const box = await openBox([]);
  const { url } = await box.ok('daemon', 'start');
  const authorization = `Bearer ${tokenOf(box)}`;
  expect(await post(`${url}/rpc`, { authorization })).toMatchObject({
    status: 200,
    body: { result: { version: expect.any(String) } },
  });
  const refused = [
    [`${url}/rpc`, {}],
    [`${url}/rpc`, { authorization: 'Bearer wrong' }],
    [`${url}/rpc?token=${tokenOf(box)}`, {}],
    [`${url}/rpc`, { authorization, origin: 'http://other.example' }],
    [`${url}/rpc`, { authorization, host: 'other.example' }],
    [`${url}/rpc`, { authorization }, 'x'.repeat(33 * 1024 * 1024)],
  ];
  expect(await Promise.all(refused.map(async (args) => (await post(...args)).status))).toEqual([401, 401, 401, 403, 403, 413]);
  await expect(connectClient({ url, token: 'wrong' })).rejects.toMatchObject({ code: 'daemon-unavailable' });
  const foreign = new WebSocket(`${url}/ws`, { headers: { authorization }, origin: 'http://other.example' });
  await expect(once(foreign, 'open')).rejects.toThrow('403');

  const create = rpc('sessions.create', { key: 'a', tool: 'shell', caller: { cwd: box.project } });
  expect((await post(`${url}/rpc`, { authorization }, create)).body.result.cwd).toBe(box.home);
});

test("the package's client calls and subscribes over the port, and takes a fresh snapshot after a restart", async () => {
  const box = await openBox([]);
  const { url } = await box.ok('daemon', 'start');
  const client = await connectClient({ url, token: tokenOf(box) });
  box.afterwards(() => client.close());
  const [snapshots, events] = [[], []];
  await client.subscribe({ onSnapshot: (snapshot) => snapshots.push(snapshot), onEvent: (event) => events.push(event) });
  await client.call('sessions.create', { key: 'a', tool: 'shell' });
  const { id } = await client.call('chat.send', { key: 'a', text: 'echo hi' });
  expect((await client.call('chat.wait', { key: 'a', sendId: id })).receipt.reply).toBe('hi');
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, n) => snapshots[0].seq + n + 1));
  expect(events.flatMap(({ receipt }) => receipt?.state ?? [])).toEqual(['queued', 'delivering', 'sent', 'sent']);

  await box.killDaemon();
  await box.ok('daemon', 'start');
  await expect.poll(() => snapshots.at(-1).sessions).toMatchObject([{ key: 'agent:main:a', state: 'idle' }]);
  await box.ok('rm', 'a');
  await expect.poll(() => events.at(-1).type).toBe('session-deleted');
});

test('a taken port is named', async () => {
  const box = await openBox([]);
  const other = createServer().listen(0, '127.0.0.1');
  await once(other, 'listening');
  box.afterwards(() => other.close());
  const { port } = other.address();
  expect((await box.fails('port-taken', 'ls', { env: { SIGNALBOX_PORT: `${port}` } })).message).toContain(port);
  await box.fails('config-invalid', 'ls', { env: { SIGNALBOX_PORT: 'eighty' } });
});

test.each([
  ['garbage', 'state-damaged', (path) => writeFileSync(path, 'not a database'.repeat(500))],
  ['empty', 'state-damaged', (path) => writeFileSync(path, '')],
  ['damaged inside', 'state-damaged', (path) => writeSync(openSync(path, 'r+'), Buffer.alloc(8192, 7), 0, 8192, 4096)],
  ["another program's", 'state-damaged', (path) => change(path, 'PRAGMA application_id = 1')],
  ['from a later version', 'state-too-new', (path) => change(path, 'PRAGMA user_version = 999')],
])('a state.db that is %s is refused, and left as it is', async (_name, code, spoil) => {
  const box = await openBox([]);
  await box.ok('daemon', 'start');
  await box.ok('daemon', 'stop');
  const path = join(box.paths().dir, 'state.db');
  spoil(path);
  const before = readFileSync(path);
  expect((await box.fails(code, 'ls')).message).toContain(path);
  expect((await box.exits(1, 'doctor')).checks).toContainEqual(expect.objectContaining({ name: 'state', status: 'failed' }));
  expect(readFileSync(path).equals(before)).toBe(true);
});

function change(path, sql) {
  const db = new DatabaseSync(path);
  db.exec(sql);
  db.close();
}

test('an outbox holds a thousand sends, and refuses the next', async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'sleep 600');
  await box.reaches('a', 'working');
  const client = box.client();
  for (let n = 0; n < 1000; n++) await client.call('chat.send', { key: 'a', text: `echo ${n}` });
  expect((await box.fails('queue-full', 'send', 'a', 'one more')).exit).toBe(3);
  expect((await box.status('a')).queued).toBe(1000);
  expect(await box.ok('interrupt', 'a')).toMatchObject({ state: 'idle', queued: 0 });
});
