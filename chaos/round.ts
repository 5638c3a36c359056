// One round: clients send and retry while the faults strike, and then all that the judge needs is gathered.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../src/client/client.js';
import type { Receipt } from '../src/protocol/types.js';
import { readText } from '../src/tools/files.js';
import { approvedByAccident, faultsOn } from './faults.js';
import type { Record, Sent } from './judge.js';
import type { FaultKind, Planned, Round } from './plan.js';
import { keyOf, openWorld, type World } from './world.js';

const RETRY_MS = 100;
/** Far longer than any fault lasts. */
const STUCK_MS = 150_000;
const WAIT_MS = 6000;

const isOver = ({ state, turn }: Receipt) =>
  state === 'not-sent' || state === 'indeterminate' || (turn && turn.state !== 'running');

async function insist<T>(what: string, attempt: () => Promise<T | false | null>): Promise<T> {
  let last = 'no error';
  for (const end = Date.now() + STUCK_MS; Date.now() < end; await delay(RETRY_MS)) {
    const result = await attempt().catch((error) => {
      last = error.message;
    });
    if (result) return result;
  }
  throw new Error(`stuck: ${what} (${last})`);
}

/** What helps to find a cause. It is printed only for a round that broke a promise. */
async function evidenceOf({ owner, near, disk }: World, sessions: number): Promise<string> {
  const parts = [readText(join(disk, 'daemon.log.1')), readText(join(disk, 'daemon.log'))];
  for (let session = 0; session < sessions; session++) {
    parts.push(JSON.stringify(await near.call('sessions.explain', { key: keyOf(session) }).catch(String)));
    parts.push((await owner.run(['peek', keyOf(session)])).stdout);
  }
  return parts.join('\n');
}

export async function playRound(tool: string, round: Round, program?: string) {
  const world = await openWorld(tool, round.sessions, program);
  const { owner, near, far } = world;
  const [sends, incidents, struck] = [[] as Sent[], [] as string[], [] as FaultKind[]];

  async function send(client: Client, key: string, { id, text, twice }: Planned, about: Pick<Sent, 'session' | 'lane'>) {
    const attempt = () => insist(id, () => client.call('chat.send', { key, id, text }));
    await Promise.all([attempt(), twice && attempt()]);
    if (twice) await attempt();
    sends.push({ id, text, ...about, receipt: undefined });
  }

  /** A person clears a draft that has held up the queue for a while. */
  const settle = (session: number, sendId: string) =>
    insist(sendId, async () => {
      const { receipt } = await near
        .call('chat.wait', { key: keyOf(session), sendId, timeoutMs: WAIT_MS })
        .catch(async (error) => {
          if (error.code === 'timeout' && (await near.call('sessions.explain', { key: keyOf(session) })).obstacle === 'draft')
            world.press(session, ...Array(80).fill('C-u'));
          throw error;
        });
      return receipt && isOver(receipt);
    });

  let extras = 0;
  async function provoke(session: number, directive: string): Promise<string> {
    const id = `chaos_r${round.number}_x_${extras++}_`;
    await send(near, keyOf(session), { id, text: `${id}\n${directive}`, twice: false }, { session, lane: id });
    return id;
  }

  const strike = faultsOn({ ...world, incidents, provoke });
  const striking: Promise<unknown>[] = [];
  let begun = 0;
  async function runClient({ session, viaLink, sends: planned }: Round['clients'][number], lane: number): Promise<void> {
    for (const [n, next] of planned.entries()) {
      for (const fault of round.faults.filter(({ after }) => after === begun))
        striking.push(
          strike(fault).then(
            (hit) => hit && struck.push(fault.kind),
            (error) => incidents.push(error.message),
          ),
        );
      begun++;
      await send(viaLink ? far : near, `${keyOf(session)}${viaLink ? '@owner' : ''}`, next, { session, lane: `${lane}` });
      // One send ahead, so that there is a queue, and it stays short.
      if (n > 0) await settle(session, planned[n - 1]?.id ?? '');
    }
  }

  /** Once more, long after the send has ended. A `not-sent` one would rightly go in now, but out of order. */
  async function retryLate(): Promise<void> {
    for (const { session, sends: planned } of round.clients)
      for (const { id, text } of planned.filter(({ twice }) => twice)) {
        if ((await insist(id, () => near.call('chat.receipt', { id }))).state === 'not-sent') continue;
        await insist(id, () => near.call('chat.send', { key: keyOf(session), id, text }));
        await settle(session, id);
      }
  }

  try {
    for (let session = 0; session < round.sessions; session++) {
      const id = await provoke(session, 'first');
      await insist(id, async () => (await near.call('chat.receipt', { id })).turn?.state === 'completed');
    }
    const ran = await Promise.allSettled(round.clients.map(runClient));
    await Promise.all(striking);
    for (const outcome of ran) if (outcome.status === 'rejected') throw outcome.reason;
    for (const { session, id } of sends) await settle(session, id);
    await retryLate();
  } catch (error) {
    incidents.push((error as Error).message);
  }

  for (const sent of sends) sent.receipt = await near.call('chat.receipt', { id: sent.id }).catch(() => undefined);
  if (approvedByAccident(world)) incidents.push('a dialog was approved');
  const evidence = await evidenceOf(world, round.sessions);
  if (/"event":"crashed"/.test(evidence)) incidents.push('the daemon crashed by itself');
  const found = spawnSync('grep', ['-rhoaE', 'chaos_r[0-9]+_[a-z0-9]+_[0-9]+_', owner.home], {
    encoding: 'utf8',
    maxBuffer: 1e9,
  });
  const record: Record = {
    mild: round.mild,
    sends,
    arrivals: await owner.arrivals(),
    recorded: new Set(found.stdout.split('\n')),
    incidents,
  };
  for (const leaked of await world.close()) incidents.push(`a process was left: ${leaked}`);
  return { record, struck, evidence };
}
