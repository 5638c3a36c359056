// A whole command and the daemon's start, beside a Node.js that does nothing, taken in turns.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { findHome } from '../src/protocol/home.js';
import { quantile } from './quantile.js';
import { openRig, printTable, shells, timed } from './rig.js';
import { ROUNDS, spread } from './send.js';

export async function benchStart(): Promise<void> {
  const rig = await openRig(shells(3));
  const forget = (program: string) => rmSync(join(findHome(rig.sandbox.env).dir, `${program}.code-cache`));
  const ls = () => rig.command('ls');
  /** What to time, and what comes before it. */
  const ways: Record<string, [() => Promise<void>, (() => unknown)?]> = {
    '`node -e 0`': [rig.bareNode],
    '`signalbox ls`, the whole command': [ls],
    'Daemon start to first answer': [rig.startDaemon, rig.stopDaemon],
    '`signalbox ls`, with no code cache': [ls, () => forget('signalbox')],
    'Daemon start, with no code cache': [rig.startDaemon, () => rig.stopDaemon().then(() => forget('daemon'))],
  };
  try {
    const runs = Object.entries(ways).map(([name, [work, prepare]]) => ({ name, work, prepare, times: [] as number[] }));
    await ls();
    for (let round = 0; round < ROUNDS; round++) {
      for (const { work, prepare, times } of runs) {
        await prepare?.();
        times.push(await timed(work));
      }
    }
    const bare = quantile(runs[0]?.times ?? [], 0.5);
    printTable(
      `Start-up, with 3 sessions: the median of ${ROUNDS} runs, and the 90th percentile`,
      ['What', 'Time', 'Ratio'],
      runs.map(({ name, times }) => [name, spread(times), (quantile(times, 0.5) / bare).toFixed(2)]),
    );
  } finally {
    await rig.close();
  }
}
