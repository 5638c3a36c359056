// What a daemon and its own processes use, as Linux's /proc tells it. The tools in the panes are not counted.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { listDir, readText } from '../src/tools/files.js';
import type { Rig } from './rig.js';

/** The kernel's unit for the time of children that have ended. */
const TICK_MS = 10;
/** V8 gives memory back in one burst of collections, which it may put off for 100 s after the last work. */
export const SETTLE_S = 110;

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const ofThreads = (pid: number, file: string) =>
  listDir(`/proc/${pid}/task`).map((thread) => readText(`/proc/${pid}/task/${thread}/${file}`) ?? '');
const childrenOf = (pid: number) => ofThreads(pid, 'children').flatMap((list) => list.match(/\d+/g)?.map(Number) ?? []);
export const familyOf = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(familyOf)];

/** The daemon comes first, then its descendants, then the tmux server, which is nobody's child. */
export async function ownProcesses({ client, sandbox }: Rig): Promise<number[]> {
  const { pid } = await client.call('daemon.status');
  return [...familyOf(pid), Number(sandbox.tmux('display', '-p', '#{pid}'))];
}

/** Of every thread, and of the children that have ended. */
export function cpuMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const endedTicks = stat.slice(stat.lastIndexOf(')')).split(' ').slice(14, 16).map(Number);
  return sum(ofThreads(pid, 'schedstat').map((line) => Number.parseInt(line, 10))) / 1e6 + sum(endedTicks) * TICK_MS;
}

/** A page that several processes share counts in full for each. */
export const residentMb = (pid: number) =>
  (Number(/^Rss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1]) * 1024) / 1e6;

export const descriptors = (pid: number) => listDir(`/proc/${pid}/fd`).length;

/** Leaves the rig alone. `cpu` is in percent of one core. */
export async function whenIdle(rig: Rig, seconds: number) {
  await delay(SETTLE_S * 1000);
  const pids = await ownProcesses(rig);
  const before = sum(pids.map(cpuMs));
  await delay(seconds * 1000);
  return { cpu: (sum(pids.map(cpuMs)) - before) / (10 * seconds), mb: sum(pids.map(residentMb)), processes: pids.length };
}
