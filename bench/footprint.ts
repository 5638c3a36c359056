// What Signalbox costs while nothing happens: CPU and memory with three sessions, and room on the disk.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openRig, printTable, TOOL } from './rig.js';
import { residentMb, SETTLE_S, whenIdle } from './usage.js';

const IDLE_S = 60;
const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PREFIX = join(ROOT, 'node_modules/.cache/installed');

/** Packs this checkout and installs it, as a user would get it. */
export function installPackage(): void {
  rmSync(PREFIX, { recursive: true, force: true });
  mkdirSync(PREFIX, { recursive: true });
  const npm = (...args: string[]) => execFileSync('npm', [...args, '--ignore-scripts', '--loglevel=error'], { cwd: ROOT });
  npm('pack', '--pack-destination', PREFIX);
  npm('install', '--global', '--prefix', PREFIX, ...readdirSync(PREFIX).map((tarball) => join(PREFIX, tarball)));
}

const installedMb = () => (Number.parseInt(execFileSync('du', ['-sk', join(PREFIX, 'lib')]).toString(), 10) * 1024) / 1e6;

export async function benchFootprint(): Promise<void> {
  const rig = await openRig([TOOL, TOOL, TOOL]);
  const bare = rig.node('-e', 'setInterval(() => {}, 1e9)');
  try {
    for (const key of ['s0', 's1', 's2']) {
      const { id } = await rig.client.call('chat.send', { key, text: 'hello' });
      const { receipt } = await rig.client.call('chat.wait', { key, sendId: id });
      if (receipt?.turn?.state !== 'completed') throw new Error(`A turn ended as ${receipt?.turn?.state}`);
    }
    const { cpu, mb, processes } = await whenIdle(rig, IDLE_S);
    const bareMb = residentMb(bare.pid as number);
    printTable(
      `Footprint: 3 sessions of ${TOOL}, over ${IDLE_S} s, from ${SETTLE_S} s after a turn in each`,
      ['What', 'Figure', 'A bare Node.js', 'Ratio'],
      [
        ['Idle CPU', `${cpu.toFixed(3)}% of a core`, '', ''],
        [`Idle memory, ${processes} processes`, `${mb.toFixed(1)} MB`, `${bareMb.toFixed(1)} MB`, (mb / bareMb).toFixed(2)],
        ['Installed size', `${installedMb().toFixed(1)} MB`, '', ''],
      ],
    );
  } finally {
    bare.kill();
    await rig.close();
  }
}
