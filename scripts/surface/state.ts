// Drives the real product until every table has rows, and keeps its state.db with the answers that it gave.
import { execFileSync } from 'node:child_process';
import { createECDH, createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { homedir, hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { installTool } from '../../sandbox/install.js';
import { continueOffline } from '../../sandbox/network.js';
import { openSandbox } from '../../sandbox/sandbox.js';
import { systemProgram } from '../../sandbox/system.js';
import { localClient } from '../../src/client/socket.js';
import { findHome } from '../../src/protocol/home.js';
import { parseLink } from '../../src/protocol/invitation.js';
import type { Method } from '../../src/protocol/methods.js';
import { VERSION } from '../../src/protocol/version.js';
import { rowsOf, STAND_INS, type Swaps, swapIn, swapped } from './fixture.js';

continueOffline(() => [installTool('claude'), systemProgram('git')]);

const READS: [Method, object][] = [
  ['sessions.list', { host: 'local' }],
  ['chat.receipts', { key: 'fix' }],
  ['chat.receipts', { key: 'agent:reviewer:global' }],
  ['schedules.list', {}],
  ['relays.list', {}],
  ['audit.list', {}],
  ['worktrees.list', {}],
  ['hosts.list', {}],
  ['devices.list', {}],
  ['push.key', {}],
];

/** A key pair that anyone can work out. */
const dummy = createECDH('prime256v1');
dummy.setPrivateKey(Buffer.alloc(32, 1));
const dummyKeys = { publicKey: dummy.getPublicKey('base64url'), privateKey: dummy.getPrivateKey('base64url') };
const hashOf = (secret: string) => createHash('sha256').update(secret).digest('hex');

// It refuses every notice, so that they stay stored.
const receiver = createServer((_request, response) => response.writeHead(503, { 'retry-after': '600' }).end());
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
const [box, other] = [await openSandbox(['claude']), await openSandbox([])];
const home = findHome(box.env);
const state = join(home.dir, 'state.db');
const client = localClient({ env: box.env, start: false });

async function run(sandbox: typeof box, ...args: string[]) {
  const { code, stdout } = await sandbox.run(['--json', ...args]);
  if (code !== 0) throw new Error(`signalbox ${args.join(' ')}: ${stdout}`);
  return JSON.parse(stdout);
}
const sb = (...args: string[]) => run(box, ...args);

function execute(sql: string): void {
  const db = new DatabaseSync(state);
  db.exec(sql);
  db.close();
}

// A send is `delivering` only for a moment. Its rows are copied then, and put back at the end, as if the daemon had crashed there.
const forBoth = (sql: (table: string) => string) => ['sends', 'prompts'].map(sql).join('');
const COPY_DELIVERING = `
  ${forBoth((table) => `CREATE TABLE copied_${table} AS SELECT * FROM ${table} WHERE 0;`)}
  CREATE TRIGGER copy AFTER UPDATE ON sends WHEN new.id = 'delivering' AND new.phase = 'delivering'
  BEGIN ${forBoth((table) => `INSERT INTO copied_${table} SELECT * FROM ${table} WHERE id = new.id;`)} END`;
const BACK_TO_DELIVERING = `
  DROP TRIGGER copy;
  ${forBoth((table) => `REPLACE INTO ${table} SELECT * FROM copied_${table}; DROP TABLE copied_${table};`)}`;

async function fillSessions(): Promise<void> {
  for (const args of ['init -qb main', '-c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Begin'])
    execFileSync(systemProgram('git'), args.split(' '), { cwd: box.project, env: box.env });
  await sb('new', 'fix', '--worktree', 'fix', '--trust');
  await sb('label', 'fix', 'Réparer 修正');
  await sb('new', 'agent:reviewer:global', '--trust');
  await sb('auto', 'fix', '--for', '20d', '--allow', 'touch *', '--deny', 'rm *');
  await sb('send', 'fix', 'RUN touch made', '--id', 'verified', '--verify', 'test -e made', '--wait');
  await sb('send', 'fix', 'Sum it up', '--id', 'relayed', '--reply-to', 'agent:reviewer:global', '--wait');
  const { deliveryId } = await client.call('relays.get', { id: 'relayed' });
  await client.call('chat.wait', { key: 'agent:reviewer:global', sendId: deliveryId });
  await sb(
    'send',
    'fix',
    'Once a year',
    '--id',
    'yearly',
    '--cron',
    `0 6 1 ${((new Date().getMonth() + 6) % 12) + 1} *`,
    '--tz',
    'Asia/Tokyo',
  );
  await sb('send', 'fix', 'In a week', '--id', 'timer', '--in', '7d');
  for (const key of ['fix', 'agent:reviewer:global']) await sb('stop', key);
  await sb('new', 'cut', '--tool', 'shell');
  await sb('send', 'cut', 'echo once >> arrived', '--id', 'delivering', '--wait');
  await sb('new', 'busy', '--tool', 'shell');
  await sb('send', 'busy', 'sleep 9999', '--id', 'running');
  await sb('send', 'busy', 'echo still-$((6 * 7))', '--id', 'queued');
}

/** Returns the secrets that it made, each with its stand-in. */
async function fillDevices(): Promise<Swaps> {
  const { link } = await run(other, 'pair');
  await sb('host', 'add', 'build', link, '--label', 'Build box');
  const invite = async () => parseLink((await client.call('devices.pair', { via: 'loopback' })).link);
  const invited = await invite();
  const paired = await fetch(`${invited.url}/pair`, {
    method: 'POST',
    body: JSON.stringify({ code: invited.code, name: 'phone' }),
  });
  const { token } = (await paired.json()) as { token: string };
  await client.call('push.key', {});
  await client.call('push.subscribe', { endpoint: `${url}/push`, keys: { p256dh: dummyKeys.publicKey, auth: 'A'.repeat(22) } });
  return [
    [parseLink(link).url, `${STAND_INS.url}/host`],
    [hashOf(token), hashOf(STAND_INS.token)],
    [hashOf((await invite()).code), hashOf(STAND_INS.code)],
  ];
}

try {
  const config = `[agents.reviewer]\nrole = "Review."\n\n[notify.hook]\nurl = "${url}/hook"\n`;
  mkdirSync(dirname(home.config), { recursive: true });
  writeFileSync(home.config, config);
  for (const verb of ['start', 'stop']) await sb('daemon', verb);
  execute(COPY_DELIVERING);
  await fillSessions();
  const swaps = await fillDevices();
  const answers = await Promise.all(
    READS.map(async ([method, params]) => ({ method, params, result: await client.call(method, params) })),
  );
  client.close();
  await sb('daemon', 'stop');

  execute(BACK_TO_DELIVERING);
  const rows = rowsOf(state);
  const empty = Object.keys(rows).filter((table) => !rows[table]?.length);
  if (empty.length) throw new Error(`Nothing here fills ${empty.join(', ')}.`);
  swaps.push([url, STAND_INS.url], [box.root, STAND_INS.root]);
  swaps.push([JSON.parse(`${rows.hosts?.[0]?.pairing}`).token, STAND_INS.token]);
  for (const [name, key] of Object.entries(dummyKeys)) swaps.push([`${rows.push_key?.[0]?.[name]}`, key]);
  swapIn(state, swaps);

  const bytes = readFileSync(state);
  const about = swapped(JSON.stringify({ writtenAt: Date.now(), config, answers }, null, 1), swaps);
  const ours = [...swaps.map(([from]) => from), 'signalbox-sandbox', `${homedir()}/`, process.cwd(), `@${hostname()}:`];
  const left = ours.filter((text) => bytes.includes(text) || about.includes(text));
  if (left.length) throw new Error(`It would still hold ${left.join(', ')}.`);
  writeFileSync(`test/promises/state-${VERSION}.db`, bytes);
  writeFileSync(`test/promises/state-${VERSION}.json`, `${about}\n`);
} finally {
  client.close();
  await Promise.all([box.close(), other.close()]);
  receiver.close().closeAllConnections();
}
