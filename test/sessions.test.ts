import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KEY_PARAMS } from '../src/gateway/calls.js';
import { methods } from '../src/protocol/methods.js';
import { openBox, withSession } from './support/box.js';

test('two agents each have a global, and label, fork and delete each touch only the one that is named', async () => {
  const box = await openBox();
  box.configure('[agents.reviewer]\ntool = "claude"\nrole = "ROLE_REVIEW"');
  const reviewer = { env: { SIGNALBOX_AGENT: 'reviewer' } };
  await box.ok('run', '--key', 'global', 'I am main');
  await box.ok('run', '--key', 'global', 'I review', reviewer);
  const parent = await box.ok('label', 'global', 'strict', '--agent', 'reviewer');
  expect(await box.ok('ls')).toMatchObject([
    { key: 'global', agentId: 'main', label: null },
    { key: 'global', agentId: 'reviewer', label: 'strict' },
  ]);

  const { address } = await box.ok('fork', 'agent:reviewer:global', 'child', { env: { SIGNALBOX_AGENT: 'main' } });
  expect(address).toBe('agent:reviewer:child@local');
  await box.fails('fork-depends', 'rm', 'global', '--transcript', '--yes', reviewer);
  expect(await box.status(parent.address)).toMatchObject({ state: 'idle', pid: parent.pid });
  expect(await box.ask(address, 'I fork')).toMatchObject({ history: ['I review'], role: 'ROLE_REVIEW' });

  await box.fails('usage', 'rm', 'global', '--transcript', reviewer);
  expect(await box.ok('rm', 'global', '--transcript', '--yes', reviewer)).toMatchObject({ deleted: [parent.conversationId] });
  expect(box.find(box.home, parent.conversationId)).toEqual([]);
  for (const key of ['global', address]) await box.ok('restart', key);
  expect((await box.ask('global', 'who')).history).toEqual(['I am main']);
  expect((await box.ask(address, 'who')).history).toEqual(['I review', 'I fork']);
});

test("an unprompted fork forks again, survives its parent, and never writes into the parent's conversation", async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'past');
  const fork = await box.ok('fork', 'a');
  expect(fork.key).toBe('agent:main:a-fork');
  await box.fails('session-exists', 'fork', 'a', 'a-fork');
  await box.fails('key-conflict', 'fork', 'a', 'agent:other:x');
  expect((await box.ok('log', fork.address)).map(({ text }) => text)).toEqual(['past', 'ECHO past']);
  await box.ok('rm', 'a');
  await box.ok('restart', fork.address);
  const { history, conversation } = await box.ask(fork.address, 'future');
  expect(history).toEqual(['past']);
  expect(conversation).not.toBe(session.conversationId);
  expect(await box.ok('rm', fork.address, '--transcript', '--yes')).toMatchObject({ deleted: [conversation] });
  expect(box.find(box.home, `${session.conversationId}.jsonl`)).toHaveLength(1);
});

test('after a rename the pane, the queue and the receipts follow, and the old name inherits nothing', async () => {
  const { box, session } = await withSession();
  await box.ok('send', 'a', 'SLOW 4');
  await box.ok('send', 'a', 'queued', '--id', 'q');
  expect(await box.ok('rename', 'a', 'b')).toMatchObject({ id: session.id, pid: session.pid, key: 'agent:main:b' });
  expect(await box.ok('new', 'a')).toMatchObject({ queued: 0, lastSend: null, resumed: false });
  await box.fails('session-exists', 'rename', 'b', 'a');
  expect(await box.ok('wait', 'b', '--send', 'q')).toMatchObject({ address: 'agent:main:b@local', reply: 'ECHO queued' });
  expect((await box.arrivals()).at(-1).conversation).toBe(session.conversationId);
  expect(await box.ok('receipts', 'a')).toEqual([]);
  await box.fails('id-conflict', 'send', 'a', 'queued', '--id', 'q');
});

test('identical launches join one process, and a different one is refused with nothing typed', async () => {
  const box = await openBox();
  box.configure('[agents.other]\nrole = """\nROLE_A\n"""');
  const flags = ['--model', 'sonnet', '--role', 'ROLE_A'];
  const joined = await Promise.all([1, 2, 3, 4].map(() => box.ok('new', 'a', ...flags)));
  expect(new Set(joined.map(({ id, pid, state }) => `${id} ${pid} ${state}`)).size).toBe(1);
  for (const different of [
    ['--tool', 'shell'],
    ['--model', 'haiku'],
    ['--role', 'ROLE_B'],
    ['--cwd', box.home],
  ]) {
    await box.fails('launch-mismatch', 'run', '--key', 'a', ...different, 'never');
  }
  expect((await box.ok('new', 'a', { cwd: box.home })).pid).toBe(joined[0].pid);
  expect(await box.exits(3, 'send', 'a', 'never', '--if-role', 'ROLE_B')).toMatchObject({ reason: 'role-condition-failed' });
  await box.ok('send', 'a', 'yes', '--if-role', 'ROLE_A', '--wait');
  expect(await box.prompts()).toEqual(['yes']);
  expect((await box.ok('agent', 'ls'))[1]).toMatchObject({ id: 'other', roleHash: joined[0].roleHash });
});

test('--if-role is checked again when the send has the lock', async () => {
  const { box, session } = await withSession('claude', '--role', 'ROLE_A');
  await box.ok('send', 'a', 'SLOW 60');
  const { id } = await box.ok('send', 'a', 'only for A', '--if-role', 'ROLE_A');
  // The role changes under the queued send, as in a relaunch with another one.
  await box.killDaemon();
  process.kill(session.pid, 'SIGKILL');
  const { DatabaseSync } = await import('@photostructure/sqlite');
  const db = new DatabaseSync(join(box.paths().dir, 'state.db'));
  db.exec(`UPDATE sessions SET record = json_set(record, '$.role', 'ROLE_B')`);
  db.close();
  expect(await box.exits(3, 'wait', 'a', '--send', id)).toMatchObject({ reason: 'role-condition-failed' });
  expect(await box.prompts()).toEqual(['SLOW 60']);
});

test('every method that takes a key reaches the same session for it', async () => {
  const box = await openBox([]);
  box.configure('[agents.ops]');
  const keyed = Object.entries(methods).filter(([, { params }]) => KEY_PARAMS.some((name) => name in params.shape));
  const required = {
    'chat.send': { text: 'x' },
    'dialogs.respond': { dialogId: 'x' },
    'terminal.open': { terminalId: crypto.randomUUID(), cols: 80, rows: 24 },
    'schedules.create': { text: 'x', in: '1m' },
    'approvals.set': { forMs: 1000, allow: ['x'] },
  };
  const targets = [
    [{ key: 'scratch' }, 'agent:main:scratch@local'],
    [{ key: 'scratch', agentId: 'Ops' }, 'agent:ops:scratch@local'],
    [{ key: 'global' }, 'agent:main:global@local'],
    [{ key: ' GLOBAL ', agentId: 'ops' }, 'agent:ops:global@local'],
    [{ key: 'agent:ops:global@local' }, 'agent:ops:global@local'],
    [{ key: 'agent:ops:main', agentId: 'ops' }, 'agent:ops:main@local'],
  ];
  await box.ok('daemon', 'start');
  const client = box.client();
  expect(keyed.length).toBeGreaterThan(14);
  for (const [method] of keyed) {
    // With no session there, each method's error names the one that it looked for.
    const call = ({ key, ...rest }) =>
      client.call(method, { [method === 'sessions.create' ? 'parentKey' : 'key']: key, ...rest, ...required[method] });
    for (const [target, address] of targets)
      await expect(call(target), method).rejects.toThrow(`There is no session ${address}.`);
    await expect(call({ key: 'agent:ops:main', agentId: 'main' }), method).rejects.toMatchObject({ code: 'key-conflict' });
    await expect(call({ key: 'scratch@elsewhere' }), method).rejects.toMatchObject({ code: 'host-not-found' });
  }
  for (const [target, address] of targets)
    expect(await client.call('sessions.create', { ...target, tool: 'shell' })).toMatchObject({ address });
  for (const [method, { params }] of keyed) {
    const meant = { key: 'scratch', ifId: 'an earlier one', ...required[method] };
    if ('ifId' in params.shape) await expect(client.call(method, meant), method).rejects.toThrow('is now another session');
  }
});

test('no method has a parameter that could name a session past the resolver', () => {
  const ofSessions = Object.entries(methods).filter(([method]) => !/^(hosts|push)\./.test(method));
  const names = ofSessions.flatMap(([, { params }]) => Object.keys(params.shape));
  expect(names.filter((name) => /key|session|address|name/i.test(name) && !KEY_PARAMS.includes(name))).toEqual([]);
});

test('an explicit key beats the standing selection, and conflicts with --agent', async () => {
  const box = await openBox([]);
  box.configure('[agents.ops]\ntool = "shell"\nmodel = "ignored"\nrole = "ignored"\ncwd = "~"\nenv = { FROM = "agent" }');
  const session = await box.ok('new', 'x', '--agent', 'ops');
  expect(session).toMatchObject({ tool: 'shell', model: null, roleHash: null, cwd: box.home });
  expect((await box.ok('status', session.address, { env: { SIGNALBOX_AGENT: 'main' } })).id).toBe(session.id);
  expect((await box.fails('key-conflict', 'rm', session.address, '--agent', 'main')).exit).toBe(2);
  expect((await box.fails('session-not-found', 'rm', 'x')).hint).toContain(session.address);
  expect((await box.fails('agent-not-found', 'new', 'agent:opz:x')).hint).toContain('ops');
  expect(await box.ok('ls', '--agent', 'main')).toEqual([]);
  expect((await box.ok('send', session.address, 'echo $FROM', '--wait')).reply).toBe('agent');
});

test('the config is reloaded when it changes, and the last good one stays in force', async () => {
  const box = await openBox([]);
  const agents = async () => (await box.ok('agent', 'ls')).map(({ id }) => id);
  expect(await agents()).toEqual(['main']);
  box.configure('\ufeff[agents.ops]\r\ntool = "shell"\r\n');
  expect(await agents()).toEqual(['main', 'ops']);
  const file = box.configure('[agents.ops]\ntool = "shell"\n\n[agents.dev]\nmodle = "x"\n');
  expect((await box.run(['agent', 'ls'])).stderr).toContain(`${file}:5: agents.dev.modle: unknown key; did you mean model?`);
  expect((await box.ok('new', 'agent:ops:x')).tool).toBe('shell');
  expect((await box.fails('agent-not-found', 'new', 'agent:dev:x')).hint).toContain(`${file}:5`);
  expect((await box.exits(1, 'doctor')).checks).toContainEqual(expect.objectContaining({ name: 'config', status: 'failed' }));
  await box.ok('daemon', 'stop');
  await box.fails('config-invalid', 'ls');
});
