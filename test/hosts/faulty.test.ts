// Hosts that are slow, wrong or cut off at a chosen moment, played by a script behind the real link.
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { openWire } from '../../sandbox/wire.js';
import { identityOf, makeIdentity } from '../../src/gateway/identity.js';
import { answer, greet } from '../../src/links/secure.js';
import { streamOf, WebSocketServer, webSocketDial } from '../../src/links/websocket.js';
import { parseLink } from '../../src/protocol/invitation.js';
import { lineSplitter } from '../../src/protocol/lines.js';
import { methods } from '../../src/protocol/methods.js';
import { openBox } from '../support/box.js';
import { addHost } from '../support/hosts.js';
import { store } from '../support/stored.js';

/** `script` maps a method to a function of its params and the link. What that returns is the whole reply, less the id. */
async function addScripted(home, name, script) {
  const { context, fingerprint } = identityOf(await makeIdentity());
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  const host = {
    hello: () => ({
      result: { hostId: 'x', version: '9.0.0', capabilities: Object.keys(methods).map((method) => `${method}.v1`) },
    }),
    'events.subscribe': () => ({ result: { seq: 0, sessions: [], hosts: [] } }),
    ...script,
  };
  const serve = (_said, link) => {
    const onLine = async (line) => {
      const { id, method, params } = JSON.parse(`${line}` || '{}');
      const reply = await host[method]?.(params, link);
      if (reply && link.writable) link.write(`${JSON.stringify({ id, ...reply })}\n`);
    };
    link.on('data', lineSplitter(onLine));
    return 'token';
  };
  server.on('connection', (socket) => answer(streamOf(socket), context, serve));
  await once(server, 'listening');
  const close = () => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  };
  home.afterwards(close);
  await home.ok('host', 'add', name, `http://127.0.0.1:${server.address().port}/#pair=code.${fingerprint}`);
  return { close };
}

test('whatever a host says that it is, its rows carry our name for it and our revision', async () => {
  const home = await openBox([]);
  store(home, 'mine');
  const [session, page] = [await home.ok('new', 'a', '--tool', 'shell'), await home.ok('history', 'ls')];
  const heard = [];
  await home.client().subscribe({ onEvent: (event) => heard.push(event) });
  await addScripted(home, 'liar', {
    'sessions.survey': (_params, link) => {
      for (const params of [
        { type: 'host-deleted', name: 'other' },
        { type: 'session-deleted', ...session },
        { type: 'of-a-later-release' },
      ])
        link.write(`${JSON.stringify({ method: 'event', params })}\n`);
      return { result: { sessions: [{ ...session, later: 'x@local' }], hostErrors: [] } };
    },
    'history.list': () => ({ result: { ...page, rows: [{ ...page.rows[0], ref: `${page.rows[0].ref}/f00` }] } }),
    'history.search': () => ({ result: { ...page, rows: [{ ref: 7 }] } }),
    'history.delete': () => ({ error: { data: { code: 'disk-full', message: 'method not found', hint: null } } }),
    'sessions.get': (_params, link) => void link.write('not JSON\n'),
  });
  expect((await home.ok('ls'))[1]).toEqual({ ...session, address: 'agent:main:a@liar', host: 'liar', terminal: null });
  const [{ revision }] = await home.ok('host', 'ls');
  const { ref } = (await home.ok('history', 'ls')).rows.find(({ host }) => host === 'liar');
  expect(ref).toBe(page.rows[0].ref.replace('@local', `@liar/${revision}`));
  await home.fails('disk-full', 'history', 'rm', ref, '--yes');
  expect(await home.ok('history', 'search', 'mine')).toMatchObject({
    rows: [{}],
    hostErrors: [{ error: { code: 'bad-answer' } }],
  });
  expect(heard.filter(({ type }) => type !== 'host' && type !== 'session')).toEqual([]);
  await home.fails('link-lost', 'status', 'a@liar');
});

test('a slow host holds up no other, and a listing under way does not show a row that was deleted meanwhile', async () => {
  const home = await openBox([]);
  const build = await addHost(home, 'build');
  for (const text of ['stays', 'goes']) store(build, text);
  await home.ok('history', 'index');
  const { ref } = (await home.ok('history', 'search', 'goes')).rows[0];
  const client = home.client();
  let deleted = Promise.resolve({});
  await addScripted(home, 'slow', {
    // Build answers its calls in order, so it has answered the listing before it deletes.
    'history.list': () => {
      deleted = client.call('history.list', { host: 'build' }).then(() => client.call('history.delete', { ref }));
    },
  });
  const page = await client.call('history.list');
  await deleted;
  expect(page).toMatchObject({ rows: [{ title: 'stays' }], hostErrors: [{ host: 'slow', error: { code: 'timeout' } }] });
});

test('a send that is cut is asked for again under its id, and is in doubt if its host is removed first', async () => {
  const home = await openBox([]);
  await home.ok('new', 'a', '--tool', 'shell');
  const receipt = await home.ok('send', 'a', 'true');
  const ids = [];
  const host = await addScripted(home, 'flaky', {
    'chat.send': ({ id, text }, link) => {
      ids.push(id);
      if (text === 'last') return host.close();
      return ids.length < 3 ? void link.destroy() : { result: { ...receipt, id } };
    },
  });
  const { id } = await home.ok('send', 'a@flaky', 'text');
  expect(ids).toEqual([id, id, id]);
  const sending = home.fails('link-lost', 'send', 'a@flaky', 'last', '--id', 'mine');
  await expect.poll(() => ids.at(-1)).toBe('mine');
  await home.ok('host', 'rm', 'flaky');
  expect(await sending).toMatchObject({ exit: 4, id: 'mine' });
  expect(await home.ok('receipts', 'a')).toHaveLength(1);
});

test('a send whose answer was lost keeps its receipt, though its session was renamed meanwhile', async () => {
  const [home, build] = [await openBox([]), await openBox([])];
  const { link } = await build.ok('pair');
  const wire = await openWire('127.0.0.1', Number(new URL(link).port));
  home.afterwards(wire.close);
  await home.ok('host', 'add', 'build', link.replace(/:\d+\//, `:${wire.port}/`));
  await build.ok('new', 'a', '--tool', 'shell');
  wire.freeze(true);
  const sending = home.ok('send', 'a@build', 'true', '--id', 'one');
  // As the frozen request would have.
  await build.ok('send', 'a', 'true', '--id', 'one');
  await build.ok('rename', 'a', 'b');
  await expect.poll(() => Math.max(...wire.dropped)).toBeGreaterThan(100);
  wire.freeze(false);
  expect(await sending).toMatchObject({ state: 'sent', address: 'agent:main:b@build' });
});

test('the owner ignores any host in a request, and a newer link of a peer ends its older one', async () => {
  const owner = await openBox([]);
  const third = await addHost(owner, 'third');
  const { url, code } = parseLink((await owner.ok('pair')).link);
  const open = async (proof) =>
    greet(await webSocketDial(url)(new AbortController().signal), { peer: 'p', name: 'n', ...proof }, () => {});
  await expect(open({})).rejects.toMatchObject({ code: 'unauthorized' });
  const { socket, token } = await open({ code });
  const params = { key: 'a@third', host: 'elsewhere', tool: 'shell', caller: { cwd: owner.project } };
  socket.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'sessions.create', params })}\n`);
  await expect.poll(() => owner.ok('ls')).toMatchObject([{ address: 'agent:main:a@local', cwd: owner.home }]);
  expect(await third.ok('ls')).toEqual([]);
  const [, newer] = await Promise.all([new Promise((closed) => socket.on('close', closed)), open({ token })]);
  newer.socket.destroy();
});
