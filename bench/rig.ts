// A sandbox with a running daemon and its sessions, and the ways to time it and to print what came out.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openSandbox } from '../sandbox/sandbox.js';
import { localClient } from '../src/client/socket.js';

/** The tool of the benchmarks that need only one. */
export const TOOL = 'claude';

export const shells = (count: number): string[] => Array(count).fill('shell');

/** It has a session for each of `tools`, keyed `s0`, `s1` and so on. */
export async function openRig(tools: string[]) {
  const sandbox = await openSandbox([...new Set(tools)].filter((tool) => tool !== 'shell'));
  const client = localClient({ env: sandbox.env, start: false });
  const dist = dirname(realpathSync(join(sandbox.bin, 'signalbox')));
  const node = (...args: string[]) => spawn(process.execPath, args, { env: sandbox.env, stdio: ['ignore', 'pipe', 'inherit'] });

  async function succeeds(child: ReturnType<typeof node>): Promise<void> {
    child.stdout.resume();
    const [code] = await once(child, 'close');
    if (code !== 0) throw new Error(`${child.spawnargs.join(' ')} exited with ${code}`);
  }

  const rig = {
    sandbox,
    client,
    node,
    bareNode: () => succeeds(node('-e', '0')),
    command: (...args: string[]) => succeeds(node(join(dist, 'signalbox.js'), ...args)),
    /** As a command starts it, and until it has answered a call. */
    async startDaemon(): Promise<void> {
      await once(node(join(dist, 'daemon.js')).stdout, 'data');
      await client.call('daemon.status');
    },
    stopDaemon: async () => void (await sandbox.run(['daemon', 'stop'])),
    async close(): Promise<void> {
      client.close();
      await sandbox.close();
    },
  };
  try {
    await rig.startDaemon();
    for (const [index, tool] of tools.entries())
      await client.call('sessions.create', { key: `s${index}`, tool, cwd: sandbox.project });
    return rig;
  } catch (error) {
    await rig.close();
    throw error;
  }
}

export type Rig = Awaited<ReturnType<typeof openRig>>;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export function printTable(title: string, head: string[], rows: (string | number)[][]): void {
  const lines = [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`);
  console.log(`${title}\n\n${lines.join('\n')}\n`);
}
