import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from 'vitest';
import { openBox, withSession } from './support/box.js';
import { addHost } from './support/hosts.js';

/** The SDK's client, on a server in the box. */
async function connect(box, env = {}) {
  const client = new Client({ name: 'test', version: '1' });
  const command = join(box.bin, 'signalbox');
  await client.connect(new StdioClientTransport({ command, args: ['mcp'], env: { ...box.env, ...env }, cwd: box.project }));
  box.afterwards(() => client.close());
  const raw = (name, given = {}, options?) => client.callTool({ name, arguments: given }, options);
  const textOf = ({ content }) => content[0].text;
  async function call(name, given = {}, isError = false) {
    const result = await raw(name, given);
    expect(Boolean(result.isError), textOf(result)).toBe(isError);
    return JSON.parse(textOf(result));
  }
  return { client, raw, call, refusal: async (name, given) => (await call(name, given, true)).error.code };
}

test('an agent creates, prompts, reads and searches on another host, and a repeated send arrives once', async () => {
  const box = await openBox([]);
  const build = await addHost(box, 'build', { tools: ['claude'] });
  const { call, refusal, raw } = await connect(box);
  const key = 'agent:main:a@build';
  for (const args of [
    ['init'],
    ['-c', 'user.name=A', '-c', 'user.email=a@example.org', 'commit', '--allow-empty', '-m', 'first'],
  ])
    execFileSync('git', args, { cwd: build.project, env: build.env, stdio: 'ignore' });
  expect((await call('list_agents')).hosts).toMatchObject([{ name: 'build' }]);
  expect(await call('create_session', { key: 'a@build', cwd: build.project, worktree: 'fix', trust: true })).toMatchObject({
    address: key,
    branch: 'fix',
    state: 'idle',
  });
  expect(await box.ok('worktree', 'ls')).toMatchObject([{ host: 'build', sessions: [key] }]);
  await call('create_session', { key: 'here', tool: 'shell' });
  expect((await call('list_sessions')).sessions).toMatchObject([{ cwd: box.project }, { address: key }]);

  for (const _time of [1, 2])
    expect(await call('send', { key, id: 'once', text: 'about zebras' })).toMatchObject({
      state: 'sent',
      reply: 'ECHO about zebras',
    });
  expect(await build.prompts()).toEqual(['about zebras']);
  const said = [
    { role: 'user', text: 'about zebras' },
    { role: 'assistant', text: 'ECHO about zebras' },
  ];
  expect((await call('read_session', { key })).messages).toMatchObject(said);
  await build.ok('history', 'index');
  const { rows } = await call('search_history', { query: 'zebras' });
  expect(rows).toMatchObject([{ session: key }]);
  expect((await call('read_history', { ref: rows[0].ref })).messages).toMatchObject(said);

  const { dialog, id } = await call('send', { key, text: 'RUN touch made' });
  await call('respond', { key, dialogId: dialog.id, decision: 'allow' });
  expect(await call('wait', { key, sendId: id })).toMatchObject({ reply: 'DONE' });
  expect(await call('diff', { key })).toMatchObject({ address: key, files: [{ path: 'made', status: 'added' }] });
  expect(await box.ok('worktree', 'ls', '--host', 'build')).toMatchObject([{ host: 'build', sessions: [key] }]);
  expect(await call('stop_session', { key })).toMatchObject({ state: 'stopped' });

  expect(await refusal('send', { key: 'nobody', text: 'x' })).toBe('session-not-found');
  expect(await refusal('diff', { key: 'here' })).toBe('not-a-repository');
  expect(await raw('send', { key, text: 'x', unknown: true })).toMatchObject({ isError: true });
});

test('a wait that runs out or is cancelled ends only the waiting, and the server outlives a daemon', async () => {
  const { box } = await withSession('shell');
  const { call, raw } = await connect(box);
  const gate = join(box.root, 'gate');
  const { id } = await call('send', {
    key: 'a',
    text: `sh -c 'until [ -e ${gate} ]; do sleep 0.1; done; echo through'`,
    wait: false,
  });
  await box.reaches('a', 'working');
  const waiting = { key: 'a', sendId: id };
  expect(await call('wait', { ...waiting, timeoutSeconds: 0.05 })).toMatchObject({
    turn: { state: 'running' },
    next: expect.stringContaining(id),
  });
  await expect(raw('wait', waiting, { signal: AbortSignal.timeout(100) })).rejects.toThrow();
  await box.ok('daemon', 'stop');
  box.write(gate, '');
  expect(await call('wait', { key: 'a' })).toMatchObject({ state: 'idle' });
  await box.shows('a', '\nthrough');
});

test('from inside a session, waiting on itself is refused before anything is sent, and so is answering a dialog', async () => {
  const { box, session } = await withSession('shell');
  const env = { SIGNALBOX_SESSION: session.id };
  const { call, refusal } = await connect(box, env);
  expect(await refusal('wait', { key: 'a' })).toBe('self-wait');
  expect(await refusal('send', { key: session.address, text: 'true' })).toBe('self-wait');
  for (const args of [
    ['wait', 'a'],
    ['send', 'a', 'true', '--wait'],
    ['run', '--key', 'a', 'true'],
  ])
    await box.fails('self-wait', ...args, { env });
  expect(await box.ok('receipts', 'a')).toEqual([]);
  expect(await call('send', { key: 'a', text: 'true', wait: false })).toMatchObject({ state: 'sent' });

  const answer = { key: 'a', dialogId: 'none', decision: 'allow' };
  expect(await refusal('respond', answer)).toBe('forbidden');
  box.configure('[agents.main]\nallow = ["dialogs"]');
  expect(await refusal('respond', answer)).toBe('stale-dialog');
});

test('Claude Code drives another session, and is known to the server even with a cleared environment', async () => {
  const box = await openBox(['claude']);
  const signalbox = { command: '/usr/bin/env', args: ['-i', `HOME=${box.home}`, `PATH=${box.env.PATH}`, 'signalbox', 'mcp'] };
  const args = [`--mcp-config=${JSON.stringify({ mcpServers: { signalbox } })}`, '--allowedTools=mcp__signalbox'];
  await box.ok('new', 'lead', ...args.flatMap((arg) => ['--arg', arg]));
  await box.ok('new', 'worker');
  async function call(name, input = {}) {
    await box.ask('lead', `CALL mcp__signalbox__${name} ${JSON.stringify(input)}`);
    return (await box.results()).at(-1);
  }
  expect(await call('send', { key: 'worker', text: 'from the lead' })).toContain('"reply":"ECHO from the lead"');
  expect(await call('list_sessions')).toContain('"address":"agent:main:lead@local","you":true');
  expect(await call('wait', { key: 'lead' })).toContain('"code":"self-wait"');
});
