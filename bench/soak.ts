// Keeps a daemon busy with everything that takes a resource, and fails if it ends up holding more than it did.
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../src/client/client.js';
import { localClient } from '../src/client/socket.js';
import { openTerminal } from '../src/client/terminal.js';
import { openRig, printTable, type Rig, shells, TOOL } from './rig.js';
import { descriptors, familyOf, ownProcesses, residentMb, SETTLE_S, sum } from './usage.js';

const STRETCHES = 5;
/** Resident memory moves by about this much with nothing leaked. */
const MEMORY_SLACK = 1.05;
/** Shown, and judged as a part of the whole. */
const OF_TMUX = 'Of that, the tmux server';

async function turns(client: Client, round: number): Promise<void> {
  const key = 's0';
  const { id } = await client.call('chat.send', { key, text: `RUN touch made-${round}` });
  const { dialog } = (await client.call('chat.wait', { key, sendId: id })).session;
  await client.call('dialogs.respond', { key, dialogId: dialog?.id ?? '', decision: 'allow' });
  const { receipt } = await client.call('chat.wait', { key, sendId: id });
  if (receipt?.turn?.state !== 'completed') throw new Error(`A turn ended as ${receipt?.turn?.state}`);
  await client.call('chat.history', { key });
  // Or the conversation, which the tool sends whole with each request, would slow the rounds down.
  if (round % 25 === 24) await client.call('sessions.reset', { key });
}

async function viewing(client: Client): Promise<void> {
  const terminal = await openTerminal(client, { key: 's1', cols: 100, rows: 30, onData: () => undefined });
  await client.call('chat.send', { key: 's1', text: 'seq 2000' });
  await client.call('chat.wait', { key: 's1' });
  terminal.close();
}

async function wholeLife(client: Client, key: string, cwd: string): Promise<void> {
  await client.call('sessions.create', { key, tool: 'shell', cwd });
  await client.call('chat.send', { key, text: 'true' });
  await client.call('sessions.restart', { key });
  await client.call('sessions.delete', { key });
}

/** On a connection of its own, which is dropped while it still subscribes. */
async function playRound({ sandbox, command }: Rig, round: number): Promise<void> {
  const client = localClient({ env: sandbox.env, start: false });
  try {
    await client.subscribe({ onEvent: () => undefined });
    await Promise.all([
      turns(client, round),
      viewing(client),
      wholeLife(client, `brief${round}`, sandbox.project),
      command('ls'),
    ]);
  } finally {
    client.close();
  }
}

async function held(rig: Rig) {
  const pids = await ownProcesses(rig);
  return {
    'Memory, MB': Number(sum(pids.map(residentMb)).toFixed(1)),
    [OF_TMUX]: Number(residentMb(pids.at(-1) ?? 0).toFixed(1)),
    Descriptors: sum(pids.map(descriptors)),
    'tmux buffers': rig.sandbox.tmux('list-buffers').split('\n').filter(Boolean).length,
    'Processes, with the tools': new Set(pids.flatMap(familyOf)).size,
  };
}

export async function benchSoak(minutes: number): Promise<void> {
  if (!(minutes > 0)) throw new Error('Give the soak a number of minutes.');
  const rig = await openRig([TOOL, ...shells(2)]);
  try {
    const samples = [];
    let rounds = 0;
    for (let stretch = 1; stretch <= STRETCHES; stretch++) {
      const until = Date.now() + (minutes * 60_000) / STRETCHES;
      while (Date.now() < until) await playRound(rig, rounds++);
      await delay(SETTLE_S * 1000);
      samples.push({ Minutes: Number(((stretch * minutes) / STRETCHES).toFixed(1)), Rounds: rounds, ...(await held(rig)) });
    }
    printTable(
      `Soak: what is held after each stretch of work and ${SETTLE_S} s of rest`,
      Object.keys(samples[0] ?? {}),
      samples.map(Object.values),
    );

    // The first stretch warms up, so the second is the measure.
    const [early, last] = [samples[1], samples.at(-1)] as Record<string, number>[];
    const grown = Object.entries(last ?? {})
      .slice(2)
      .filter(([name]) => name !== OF_TMUX)
      .filter(([name, value]) => value > (early?.[name] ?? 0) * (name.startsWith('Memory') ? MEMORY_SLACK : 1));
    if (grown.length) throw new Error(`These grew: ${grown.map(([name]) => name).join('; ')}`);
  } finally {
    await rig.close();
  }
}
