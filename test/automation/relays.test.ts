import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBox, withSession } from '../support/box.js';
import { addHost } from '../support/hosts.js';

const relay = async (box, id) => (await box.ok('relay', 'ls')).find((one) => one.id === id);
const reaches = (box, id, state) => expect.poll(async () => (await relay(box, id)).state, { interval: 200 }).toBe(state);
const relayed = async (box) => (await box.prompts()).filter((prompt) => prompt.startsWith('[Signalbox relay]'));
/** A shell's turn that lasts until the test opens the gate. */
const GATED = 'until [ -e gate ]; do sleep 0.1; done; rm gate; echo through';
const openGate = (box) => box.write(join(box.project, 'gate'), '');

test('a reply waits out a dialog and arrives once, marked, though the daemon is killed at each step', async () => {
  const { box } = await withSession();
  const b = await box.ok('new', 'b');
  const { dialog } = await box.exits(5, 'send', 'b', 'RUN touch x', '--wait');
  const request = ['send', 'a', 'SLOW 2', '--reply-to', 'b', '--id', 'r'];
  const sent = await box.ok(...request);
  expect(sent).toMatchObject({ state: 'sent', relay: { state: 'waiting', to: b.address } });
  await box.killDaemon();
  await expect.poll(async () => (await relay(box, 'r')).detail, { interval: 200 }).toContain('prompt-waiting');
  await box.killDaemon();
  await box.ok('respond', 'b', 'allow', '--dialog', dialog.id);
  await reaches(box, 'r', 'delivered');
  expect((await box.ok(...request)).relay.state).toBe('delivered');
  await box.fails('id-conflict', 'send', 'a', 'SLOW 2', '--reply-to', 'a', '--id', 'r');
  await box.fails('not-cancellable', 'relay', 'rm', 'r');

  await box.exits(7, 'send', 'a', 'FAIL 400', '--reply-to', 'b', '--id', 'f', '--wait');
  await box.ok('wait', 'b');
  expect(await relayed(box)).toEqual([
    expect.stringMatching(/^\[Signalbox relay] Reply from agent:main:a@local \(send r\):\n\n[. ]*ECHO SLOW 2$/),
    expect.stringMatching(/^\[Signalbox relay] Failure from agent:main:a@local \(send f\):\n\nThe turn failed\..*400/),
  ]);
  expect((await box.ok('receipt', sent.relay.deliveryId)).sessionId).toBe(b.id);
});

test('a reply follows its session through a rename, and never goes to one that has taken its name', async () => {
  const { box } = await withSession('claude');
  await box.ok('new', 'sh', '--tool', 'shell');
  await box.ok('send', 'sh', GATED, '--reply-to', 'a', '--id', 'one', '--verify', 'echo red; false');
  await box.ok('rename', 'a', 'renamed');
  await box.ok('new', 'a');
  openGate(box);
  await reaches(box, 'one', 'delivered');
  expect((await relay(box, 'one')).to).toBe('agent:main:renamed@local');
  await expect.poll(() => relayed(box)).toEqual([expect.stringMatching(/through\n\nVerification by .*: failed.*\nred$/)]);

  await box.ok('send', 'sh', GATED, '--reply-to', 'renamed', '--id', 'two');
  await box.ok('send', 'sh', 'echo unwanted', '--reply-to', 'a', '--id', 'three');
  expect((await box.ok('relay', 'rm', 'three')).state).toBe('cancelled');
  expect((await box.exits(3, 'send', 'sh', 'echo refused', '--reply-to', 'a', '--now')).relay.state).toBe('cancelled');
  await box.ok('rm', 'renamed', '--yes');
  await box.ok('rename', 'a', 'renamed');
  openGate(box);
  await reaches(box, 'two', 'failed');
  await box.ok('wait', 'sh');

  await box.fails('session-not-found', 'send', 'sh', 'true', '--reply-to', 'nobody');
  await box.fails('unsupported', 'send', 'renamed', 'hello', '--reply-to', 'sh');
  await box.fails('invalid-prompt', 'send', 'sh', '\x07', '--reply-to', 'renamed');
  expect(await box.ok('receipts', 'renamed')).toEqual([]);
  expect((await box.ok('relay', 'ls')).map(({ id }) => id)).toEqual(['one', 'two', 'three']);
});

test('the hop limit stops an agent that answers each reply with another relay, also by way of a plain send', async () => {
  const { box } = await withSession();
  await box.ok('new', 'sh', '--tool', 'shell');
  await box.ok('auto', 'a', '--for', '1h', '--allow', 'sh *');
  // The agent has the shell start the next relay, and the shell asks for more hops than it was given.
  box.write(join(box.project, 'agent.sh'), "signalbox send sh 'sh shell.sh'");
  box.write(join(box.project, 'shell.sh'), "signalbox send sh 'echo RUN sh agent.sh' --reply-to a --max-hops 50");
  await box.ok('send', 'sh', 'echo RUN sh agent.sh', '--reply-to', 'a', '--max-hops', '3');
  await box.shows('sh', 'hop-limit');
  for (const key of ['sh', 'a']) await box.ok('wait', key);
  expect((await box.ok('relay', 'ls')).map(({ state, hopsLeft }) => `${state} ${hopsLeft}`)).toEqual([
    'delivered 2',
    'delivered 1',
    'delivered 0',
  ]);
  expect(await relayed(box)).toHaveLength(3);
  expect((await box.ok('send', 'sh', 'true', '--reply-to', 'a', '--wait')).relay).toMatchObject({
    state: 'delivered',
    hopsLeft: 7,
  });
});

test('a relay crosses hosts in both directions, once, while either daemon is away', async () => {
  const { box } = await withSession();
  const far = await addHost(box, 'far', { tools: ['claude'] });
  await box.ok('new', 'sh@far', '--tool', 'shell', '--cwd', far.project);
  await box.ok('new', 'b@far', '--tool', 'claude', '--cwd', far.project);
  await box.ok('new', 'sh', '--tool', 'shell');
  const stalls = (id) => expect.poll(async () => (await relay(box, id)).detail, { interval: 200 }).toContain('unreachable');

  await box.ok('send', 'sh@far', GATED, '--reply-to', 'a', '--id', 'in');
  await box.ok('send', 'sh', GATED, '--reply-to', 'b@far', '--id', 'out');
  await far.killDaemon();
  for (const host of [box, far]) openGate(host);
  await stalls('out');
  await box.killDaemon();
  await stalls('in');
  await far.ok('rename', 'b', 'c');
  for (const id of ['in', 'out']) await reaches(box, id, 'delivered');
  for (const key of ['a', 'c@far']) await box.ok('wait', key);
  expect(await relayed(box)).toEqual(['[Signalbox relay] Reply from agent:main:sh@far (send in):\n\nthrough']);
  expect(await relayed(far)).toEqual([`[Signalbox relay] Reply from agent:main:sh@${hostname()} (send out):\n\nthrough`]);

  // The count of hops goes with a plain send to another host, too.
  await box.ok(
    'send',
    'sh',
    `signalbox send sh@far 'signalbox send c x --reply-to c'`,
    '--reply-to',
    'a',
    '--max-hops',
    '1',
    '--wait',
  );
  await box.shows('sh@far', 'hop-limit');
  const onward = box.client().call('relays.create', { host: 'far', from: 'sh', to: 'a@third', text: 'x' });
  await expect(onward).rejects.toMatchObject({ code: 'forbidden' });
});

test("another host's schedules, rules and verifications are reached from here, and a firing's reply is relayed", async () => {
  const { box } = await withSession('shell');
  const far = await addHost(box, 'far', { tools: ['claude'] });
  for (const key of ['a@far', 'b@far']) await box.ok('new', key, '--cwd', far.project);
  await box.ok('auto', 'a@far', '--for', '1h', '--allow', 'touch *');
  await box.ok('send', 'a@far', 'RUN touch made', '--in', '0.1s', '--verify', 'test -e made', '--reply-to', 'b@far');
  await expect.poll(() => relayed(far)).toEqual([expect.stringMatching(/a@local.*DONE\n\nVerification by .*: passed\.$/s)]);
  expect(await box.ok('audit')).toMatchObject([{ address: 'agent:main:a@far', by: 'rule' }]);

  await box.ok('send', 'a', 'true', '--in', '2h');
  const { id } = await box.ok('send', 'a@far', 'later', '--in', '1h');
  expect((await box.ok('schedule', 'ls')).map(({ host }) => host)).toEqual(['far', 'local']);
  await box.ok('schedule', 'rm', id, '--host', 'far');
  await box.fails('usage', 'send', 'a@far', 'x', '--in', '1h', '--reply-to', 'a');
  await far.killDaemon();
  expect(await box.run(['schedule', 'ls'])).toMatchObject({ code: 0, stderr: expect.stringContaining('far: ') });
});

test("a relay is not driven on to a third host over a link, and leaves a lost host to its link's back-off", async () => {
  const { box, session } = await withSession();
  const [near, far] = [await openBox([]), await addHost(box, 'far')];
  await near.ok('host', 'add', 'middle', (await box.ok('pair')).link);
  await box.ok('new', 'sh@far', '--tool', 'shell', '--cwd', far.project);
  await box.ok('send', 'sh@far', GATED, '--reply-to', 'a', '--id', 'r');
  await expect(near.client().call('relays.get', { host: 'middle', id: 'r' })).rejects.toMatchObject({ code: 'forbidden' });
  await near.fails('forbidden', 'relay', 'rm', 'r', '--host', 'middle');
  expect(await near.ok('relay', 'ls', '--host', 'middle')).toEqual([]);

  const { port } = new URL((await far.ok('daemon', 'status')).url);
  await far.ok('daemon', 'stop');
  let dials = 0;
  const server = createServer((socket) => {
    dials++;
    socket.destroy();
  }).listen(Number(port), '127.0.0.1');
  box.afterwards(() => server.close());
  await expect.poll(async () => (await relay(box, 'r')).detail).toContain('unreachable');
  const client = box.client();
  for (let n = 0; n < 100; n++) {
    await client.call('sessions.patch', { key: session.address, label: `${n}` });
    await client.call('relays.get', { id: 'r' });
  }
  // The back-off makes no more than this within the test's deadline.
  expect(dials).toBeLessThan(20);
});
