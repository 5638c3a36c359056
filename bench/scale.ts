// Whether many sessions or many stored receipts make anything dearer. Each case has a daemon of its own, and they take turns.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { MIGRATIONS } from '../src/daemon/daemon.js';
import { findHome } from '../src/protocol/home.js';
import { openStore } from '../src/store/store.js';
import { quantile } from './quantile.js';
import { openRig, printTable, type Rig, shells, timed } from './rig.js';
import { cpuMs, ownProcesses, sum, whenIdle } from './usage.js';

const CASES = [
  { sessions: 3, receipts: 0 },
  { sessions: 20, receipts: 0 },
  { sessions: 200, receipts: 0 },
  { sessions: 3, receipts: 10_000 },
  { sessions: 3, receipts: 100_000 },
];
const [STARTS, SENDS, IDLE_S] = [5, 50, 30];
/** For what a daemon goes on doing after it has answered. */
const PAUSE_MS = 1000;

async function send({ client }: Rig): Promise<number> {
  const startedAt = performance.now();
  const { state } = await client.call('chat.send', { key: 's0', text: 'true' });
  const ms = performance.now() - startedAt;
  if (state !== 'sent') throw new Error(`A send was ${state}`);
  await client.call('chat.wait', { key: 's0' });
  return ms;
}

/** Copies of one real receipt, all in the session that is then sent to. */
async function storeReceipts(rig: Rig, count: number): Promise<void> {
  await send(rig);
  await rig.stopDaemon();
  const store = openStore(join(findHome(rig.sandbox.env).dir, 'state.db'), MIGRATIONS);
  const added = store.run(
    `WITH RECURSIVE ids (n, id) AS (SELECT 1, hex(randomblob(18)) UNION ALL SELECT n + 1, hex(randomblob(18)) FROM ids WHERE n < ?)
     INSERT INTO sends (id, session_id, phase, urgent, expires_at, updated_at, send)
     SELECT ids.id, session_id, phase, urgent, expires_at, updated_at, json_set(send, '$.id', ids.id)
     FROM ids, sends WHERE phase = 'done'`,
    count,
  );
  store.close();
  if (added !== count) throw new Error(`Stored ${added} receipts, not ${count}`);
  await rig.startDaemon();
}

/** The median for each rig. */
async function medians(rigs: Rig[], rounds: number, measure: (rig: Rig) => Promise<number>): Promise<number[]> {
  const times = rigs.map((): number[] => []);
  for (let round = 0; round < rounds; round++) for (const [index, rig] of rigs.entries()) times[index]?.push(await measure(rig));
  return times.map((each) => quantile(each, 0.5));
}

export async function benchScale(): Promise<void> {
  const rigs: Rig[] = [];
  try {
    for (const { sessions, receipts } of CASES) {
      const rig = await openRig(shells(sessions));
      rigs.push(rig);
      if (receipts) await storeReceipts(rig, receipts);
    }
    const starts = await medians(rigs, STARTS, (rig) => rig.stopDaemon().then(() => timed(rig.startDaemon)));
    const lists = await medians(rigs, STARTS, (rig) => timed(() => rig.command('ls')));
    await delay(PAUSE_MS);
    const pids = await Promise.all(rigs.map(ownProcesses));
    const spent = () => pids.map((each) => sum(each.map(cpuMs)));
    const before = spent();
    const sends = await medians(rigs, SENDS, send);
    const costs = spent().map((ms, index) => (ms - (before[index] ?? 0)) / SENDS);
    const idle = await Promise.all(rigs.map((rig) => whenIdle(rig, IDLE_S)));

    const withRatio = (values: number[], index: number, digits: number) =>
      `${values[index]?.toFixed(digits)} ms; ${((values[index] ?? 0) / (values[0] ?? 0)).toFixed(2)}`;
    printTable(
      `Scale: medians of ${SENDS} sends and ${STARTS} starts, and their ratios to the first row`,
      ['Shell sessions', 'Receipts', 'A send', 'Its CPU', 'Idle CPU', 'Idle memory', '`signalbox ls`', 'Daemon start'],
      CASES.map(({ sessions, receipts }, index) => [
        ...[sessions, receipts.toLocaleString('en'), withRatio(sends, index, 1), withRatio(costs, index, 1)],
        ...[`${idle[index]?.cpu.toFixed(3)}%`, `${idle[index]?.mb.toFixed(0)} MB`],
        ...[withRatio(lists, index, 0), withRatio(starts, index, 0)],
      ]),
    );
  } finally {
    for (const rig of rigs) await rig.close();
  }
}
