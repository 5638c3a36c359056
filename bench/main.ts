// Send-to-model time over the socket, beside a bare paste into the same running tool, taken in turns in one run.
import { spawn, spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { installTool } from '../sandbox/install.js';
import { offline } from '../sandbox/network.js';
import { openSandbox } from '../sandbox/sandbox.js';
import { localClient } from '../src/client/socket.js';
import { script } from '../src/terminal/control.js';
import { bracketed, KEY } from '../src/terminal/keys.js';

const ROUNDS = 40;
const WARM_UP_ROUNDS = 5;
/** Each sample starts from a tool that has finished drawing its last turn. */
const QUIET_MS = 300;

if (!process.env.SIGNALBOX_BENCH_INSIDE) {
  installTool('claude');
  const again = offline([process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  process.exit(spawnSync(...again, { stdio: 'inherit', env: { ...process.env, SIGNALBOX_BENCH_INSIDE: '1' } }).status ?? 1);
}

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? 0;

const sandbox = await openSandbox(['claude']);
const client = localClient({ env: sandbox.env });
try {
  await sandbox.run(['daemon', 'start']);
  const { terminal } = await client.call('sessions.create', { key: 'bench', cwd: sandbox.project });
  const { socket = '', pane = '', session = '' } = terminal ?? {};
  // The bare paste gets a control client of its own, so that it pays for no process either.
  const tmux = spawn(join(sandbox.bin, 'tmux'), ['-S', socket, '-C', 'attach', '-f', 'no-output', '-t', `=${session}`], {
    env: {},
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const ways: Record<string, (text: string) => unknown> = {
    'bare paste': (text) =>
      tmux.stdin.write(
        `${script(['set-buffer', '-b', 'bare', bracketed(text) + KEY.enter], ['paste-buffer', '-dr', '-b', 'bare', '-t', pane])}\n`,
      ),
    'chat.send': (text) => client.call('chat.send', { key: 'bench', text }),
  };

  const startedAt = new Map<string, number>();
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const [name, send] of round % 2 ? Object.entries(ways) : Object.entries(ways).reverse()) {
      if (round >= 0) startedAt.set(`${name} ${round}`, performance.timeOrigin + performance.now());
      await send(`${name} ${round}`);
      await delay(QUIET_MS);
      await client.call('chat.wait', { key: 'bench' });
      await delay(QUIET_MS);
    }
  }
  tmux.stdin.end();

  const arrivals = await sandbox.arrivals();
  const rows = Object.keys(ways).map((name) => {
    const times = arrivals.flatMap(
      ({ prompt, at }) => (prompt.startsWith(name) && at - (startedAt.get(prompt) ?? Number.NaN)) || [],
    );
    if (times.length !== ROUNDS) throw new Error(`${times.length} of ${ROUNDS} prompts arrived by ${name}`);
    return { name, median: quantile(times, 0.5), p90: quantile(times, 0.9) };
  });
  console.log(
    `Send to model, ${ROUNDS} prompts each. ${cpus().length} x ${cpus()[0]?.model}, Node.js ${process.version}, ${sandbox.tmux('-V')}`,
  );
  for (const { name, median, p90 } of rows) {
    const ratio = median / (rows[0]?.median ?? 0);
    console.log(`  ${name.padEnd(12)} median ${median.toFixed(1)} ms   p90 ${p90.toFixed(1)} ms   ${ratio.toFixed(2)}x`);
  }
} finally {
  client.close();
  await sandbox.close();
}
