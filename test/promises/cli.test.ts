// What no method's schema holds: the JSON that a command builds itself, and the variables. A field may be added, and none changed.
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { documentedVariables } from '../../scripts/surface/current.js';
import { openBox } from '../support/box.js';
import { store } from '../support/stored.js';

const [text, number, flag] = [String, Number, Boolean].map((type) => expect.any(type));

const printer =
  (box) =>
  async (line, shape, ...more) =>
    expect.soft((await box.json(...line.split(' '), ...more)).value, line).toMatchObject(shape);

test('the commands about this machine keep their fields', async () => {
  const box = await openBox([]);
  const prints = printer(box);
  const systemctl = (script) => box.write(join(box.bin, 'systemctl'), `#!/bin/sh\n${script}`, 0o755);
  const check = expect.objectContaining({ name: 'daemon', status: 'ok', detail: text, hint: null });
  await prints('doctor', { ok: flag, checks: expect.arrayContaining([check]) });
  await prints('open --print', { link: text, expiresAt: text });
  await prints('completion bash', { shell: 'bash', script: text });
  await prints('status nobody', { error: { code: 'session-not-found', message: text, hint: text } });
  await prints('daemon stop', { stopped: true, pid: number });
  await prints('daemon stop', { stopped: false, pid: null });

  const service = { name: text, path: text };
  await prints('daemon install --print', { ...service, text });
  systemctl('echo no bus >&2; exit 1');
  await prints('daemon install', { ...service, started: false, pid: null, why: text });
  await prints('daemon uninstall', { ...service, removed: true, why: text });
  await prints('daemon uninstall', { ...service, removed: false, why: null });
  systemctl('[ "$2" != enable ] || signalbox serve </dev/null >/dev/null 2>&1 &');
  await prints('daemon install', { ...service, started: true, pid: number, why: null });
});

test("the commands that pick from a method's result, or join several, keep their form", async () => {
  const box = await openBox();
  const [prints, client] = [printer(box), box.client()];
  const { id, address } = await box.ok('new', 'a', '--tool', 'shell');
  await prints('ls', [{ id, address, state: text }]);
  await prints('wait a', { id, address, state: 'idle' });

  const { child, done } = box.start(['events']);
  await once(child.stdout, 'readable');
  child.kill();
  const [first] = (await done).stdout.split('\n');
  expect.soft(JSON.parse(first)).toMatchObject({ type: 'snapshot', seq: number, sessions: [{ id }], hosts: [] });

  const receipt = { id: 'one', address, state: 'sent', reply: 'hi', notice: null };
  await prints('run --key a --id one', receipt, 'echo hi');
  await prints('wait a --send one', receipt);
  await box.ok('new', 'b', '--trust');
  await prints('send a --id two --reply-to b', { id: 'two', address, relay: { id: 'two', from: address, state: text } }, 'true');
  await prints('send a --id later --in 1h', { id: 'later', nextAt: text }, 'true');
  await prints('schedule ls', [{ id: 'later', nextAt: text }]);
  await prints('audit', []);
  await prints('worktree ls', []);

  const ref = store(box, 'hello');
  await box.ok('history', 'index');
  const { row, messages } = await client.call('history.get', { ref });
  for (const verb of ['show', 'export']) await prints(`history ${verb} ${ref}`, { ...row, messages });
});

const VARIABLES = {
  async SIGNALBOX_HOME(box) {
    const env = { SIGNALBOX_HOME: join(box.root, 'other') };
    box.write(join(env.SIGNALBOX_HOME, 'config.toml'), '[agents.other]\n');
    box.afterwards(() => box.ok('daemon', 'stop', { env }));
    expect(await box.ok('daemon', 'start', { env })).toMatchObject({ socket: join(env.SIGNALBOX_HOME, 'daemon.sock') });
    expect(await box.ok('agent', 'ls', { env })).toContainEqual(expect.objectContaining({ id: 'other' }));
  },
  async SIGNALBOX_PORT(box) {
    box.configure('port = 1\n');
    expect((await box.ok('daemon', 'start', { env: { SIGNALBOX_PORT: '0' } })).url).toMatch(/:\d{4,}/);
    await box.ok('daemon', 'stop');
    expect(await box.ok('daemon', 'start', { env: { SIGNALBOX_PORT: 'on-demand' } })).toMatchObject({ url: null });
  },
  async SIGNALBOX_AGENT(box) {
    box.configure('[agents.ops]\n');
    const { address } = await box.ok('new', 'a', '--tool', 'shell', { env: { SIGNALBOX_AGENT: 'ops' } });
    expect(address).toBe('agent:ops:a@local');
  },
  async SIGNALBOX_SESSION(box) {
    const { id } = await box.ok('new', 'a', '--tool', 'shell');
    expect(await box.ok('send', 'a', 'echo "[$SIGNALBOX_SESSION]"', '--wait')).toMatchObject({ reply: `[${id}]` });
  },
};

test.each(Object.entries(VARIABLES))('%s keeps its meaning', async (_, check) => check(await openBox([])));

test('every documented variable is tried here', () => {
  expect(Object.keys(VARIABLES).sort()).toEqual(documentedVariables().sort());
});
