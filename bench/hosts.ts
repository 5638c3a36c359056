// A send through each link beside a local one, and listing and searching over many hosts.

import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { joinMachines, LINKS } from '../sandbox/machines.js';
import { openSandbox } from '../sandbox/sandbox.js';
import { localClient } from '../src/client/socket.js';
import type { Sandbox } from '../src/daemon/sandbox.js';
import { quantile } from './quantile.js';
import { inTurns, ROUNDS, spread } from './send.js';

export const HOSTS_TOOL = 'claude';
const FLEETS = [1, 10, 50];
const CONVERSATIONS = 100;

async function benchLinks(): Promise<void> {
  const [build, home] = [await openSandbox([HOSTS_TOOL]), await openSandbox([])];
  const machines = await joinMachines(home, { tapped: false });
  const [near, far] = [build, home].map(({ env }) => localClient({ env, start: false }));
  try {
    for (const kind of LINKS) await home.run(['host', 'add', kind, ...(await (await machines.links[kind](build)).args())]);
    await build.run(['new', 'bench']);
    const ways = Object.fromEntries(
      ['local', ...LINKS].map((host) => [
        host,
        (text: string) => (host === 'local' ? near : far)?.call('chat.send', { key: 'bench', host, text }),
      ]),
    );
    const { local = [], ...links } = await inTurns(build, ways);
    console.log(`Send to model through a link: the median of ${ROUNDS} prompts, and the 90th percentile\n`);
    console.log(`| Link | \`chat.send\` | Ratio to local |\n| --- | --- | --- |\n| local | ${spread(local)} | |`);
    for (const [kind, times] of Object.entries(links))
      console.log(`| ${kind} | ${spread(times)} | ${(quantile(times, 0.5) / quantile(local, 0.5)).toFixed(2)} |`);
  } finally {
    for (const client of [near, far]) client?.close();
    await machines.close();
    for (const sandbox of [home, build]) await sandbox.close();
  }
}

/** With one shell session and some conversations, of which one has the rare word. */
async function populated(): Promise<Sandbox> {
  const sandbox = await openSandbox([]);
  for (let n = 0; n < CONVERSATIONS; n++) {
    const path = join(sandbox.home, '.claude/projects/p', `${randomUUID()}.jsonl`);
    const message = { role: 'user', content: n ? `fix test ${n}` : 'find the quokka' };
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${JSON.stringify({ type: 'user', message, cwd: '/srv/app', timestamp: new Date().toISOString() })}\n`);
  }
  await sandbox.run(['new', 'a', '--tool', 'shell']);
  return sandbox;
}

async function median(expected: number, count: () => Promise<number>): Promise<number> {
  const times = [];
  for (let round = 0; round < 2 * ROUNDS; round++) {
    const startedAt = performance.now();
    if ((await count()) !== expected) throw new Error('A host is missing from the answer.');
    times.push(performance.now() - startedAt);
  }
  return quantile(times.slice(ROUNDS), 0.5);
}

async function benchFleet(): Promise<void> {
  const home = await populated();
  const others: Sandbox[] = [];
  const client = localClient({ env: home.env, start: false });
  console.log('\nOver the socket, with other hosts paired over loopback: the median, and its ratio to this host alone\n');
  console.log('| Other hosts | `ls` | Search |\n| --- | --- | --- |');
  try {
    for (const size of FLEETS) {
      while (others.length < size) {
        const other = await populated();
        await home.run(['host', 'add', `h${others.push(other)}`, (await other.run(['pair'])).stdout.trim()]);
      }
      await client.call('history.index');
      const both = async (count: (host?: string) => Promise<number>) => {
        const [alone, all] = [await median(1, () => count('local')), await median(size + 1, count)];
        return `${all.toFixed(1)} ms; ${(all / alone).toFixed(1)}`;
      };
      const ls = await both(async (host) => (await client.call('sessions.list', { host })).length);
      const search = await both(
        async (host) => (await client.call('history.search', { host, query: 'quokka', limit: 100 })).rows.length,
      );
      console.log(`| ${size} | ${ls} | ${search} |`);
    }
  } finally {
    client.close();
    for (const sandbox of [home, ...others]) await sandbox.close();
  }
}

export async function benchHosts(): Promise<void> {
  await benchLinks();
  await benchFleet();
  console.log();
}
