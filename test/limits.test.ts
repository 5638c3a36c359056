import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PNG, withSession } from './support/box.js';

const x = (length) => 'x'.repeat(length);
const image = (bytes) => ({ data: Buffer.concat([PNG], bytes).toString('base64') });
const [key, text] = ['a', 'true'];
const rule = { key, forMs: 1000, allow: ['ls'] };

/** A row of docs/limits.md, the limit that it must state, and a call that is just past it. */
const PAST = [
  ['A prompt', '1 MB', 'chat.send', { key, text: `${x(2 ** 20 - 1)}é` }],
  ["A send's images", '20', 'chat.send', { key, text, images: Array(21).fill(image(99)) }],
  ['Their size together', '20 MB', 'chat.send', { key, text, images: [image(10e6), image(10e6 + 1)] }],
  ['The id of a send', '200', 'chat.send', { key, text, id: x(201) }],
  ['A timeout', '24 days', 'chat.send', { key, text, expiresMs: 25 * 86_400_000 }],
  ["A session's name", '128', 'sessions.create', { key: x(129) }],
  ["An agent's id", '64', 'sessions.list', { agentId: x(65) }],
  ['A label', '200', 'sessions.patch', { key, label: x(201) }],
  ['A role', '32,000', 'sessions.create', { key: 'b', role: x(32_001) }],
  ["A folder's path", '4,096', 'sessions.create', { key: 'b', cwd: x(4097) }],
  ["A folder's path", '4,096', 'sessions.create', { key: 'b', model: x(4097) }],
  ["A worktree's branch", '255', 'sessions.create', { key: 'b', worktree: x(256) }],
  ['A time or a cron', '200', 'schedules.create', { key, text, cron: x(201) }],
  ['How far ahead', '10 years', 'schedules.create', { key, text, in: '3700d' }],
  ['A pattern', '1,000', 'approvals.set', { ...rule, allow: [x(1001)] }],
  ['Patterns of one kind', '200', 'approvals.set', { ...rule, deny: Array(201).fill('ls') }],
  ["A verification's command", '10,000', 'chat.send', { key, text, verify: { command: x(10_001) } }],
  ['Its retries', '20', 'chat.send', { key, text, verify: { command: text, retries: 21 } }],
  ['A query', '2,000', 'history.search', { query: x(2001) }],
  ['A page of conversations', '100,000', 'history.list', { limit: 100_001 }],
  ['A page of `chat.read`', '1,000', 'chat.read', { key, limit: 1001 }],
  ['The paths that narrow', '1,000', 'worktrees.diff', { key, paths: Array(1001).fill('a') }],
  ['A message', '32 MB', 'chat.send', { key, text: x(2 ** 25) }],
  ['The values in a call', '20,000', 'sessions.create', { key: 'b', tool: 'shell', args: Array(20_000).fill('a') }],
  ['One `terminal.input`', '1,048,576', 'terminal.input', { terminalId: crypto.randomUUID(), data: x(2 ** 20 + 1) }],
];

const outcomeOf = (call) =>
  call.then(
    () => ({ code: 'taken', message: '' }),
    (error) => error,
  );

test('what is just past a limit is refused as docs/limits.md says, and nothing is stored', async () => {
  const { box } = await withSession('shell');
  const client = box.client();
  const table = readFileSync('docs/limits.md', 'utf8').split('\n');
  for (const [what, limit, method, params] of PAST) {
    const { code } = await outcomeOf(client.call(method, params));
    expect.soft(table.find((row) => row.startsWith(`| ${what}`))).toMatch(new RegExp(`\\| ${limit}[^,\\d].*\`${code}\``));
  }
  expect(await client.call('sessions.list')).toMatchObject([{ label: null, lastSend: null, auto: null, nextFiring: null }]);
});

test('a parameter of any size gets a short refusal that was foreseen', async () => {
  const { box } = await withSession('shell');
  const client = box.client();
  const huge = x(4e6);
  const launch = { key: 'b', tool: 'shell' };
  for (const [method, params] of [
    ...['key', 'tool', 'host', 'parentKey'].map((name) => ['sessions.create', { ...launch, [name]: huge }]),
    ['sessions.create', { ...launch, cwd: x(300) }],
    ['sessions.create', { ...launch, args: Array(4e6).fill(1) }],
    ['sessions.create', { ...launch, [huge]: 1 }],
    ['sessions.patch', { key, label: huge }],
    ['dialogs.respond', { key, dialogId: huge, decision: 'allow' }],
    ['history.get', { ref: huge }],
    ['history.list', { tool: huge }],
    ['history.usage', { timeZone: huge }],
    ['hosts.get', { name: huge }],
    ['devices.delete', { id: huge }],
    ['worktrees.remove', { worktree: huge }],
  ]) {
    const { code, message, hint } = await outcomeOf(client.call(method, params));
    const name = `${method} ${Object.keys(params).join().slice(0, 40)}: ${message.slice(0, 80)}`;
    expect.soft(code, name).not.toMatch(/taken|internal|link-lost/);
    expect.soft(`${message}${hint}`.length, name).toBeLessThan(10_000);
  }
});

test('an image with no end is refused', async () => {
  const { box } = await withSession('shell');
  expect((await box.fails('invalid-image', 'send', key, text, '--image', '/dev/zero')).message).toContain('over 20 MB');
});
