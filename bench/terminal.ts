// Keystroke echo from a shell over the WebSocket, beside a minimal relay in a process of its own, taken in turns.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { openSandbox } from '../sandbox/sandbox.js';
import { connect, openTerminal } from '../src/client/node.js';
import { findHome } from '../src/protocol/home.js';
import { quantile } from './quantile.js';

const PACES = [
  { name: 'Typing, 80 ms apart', pauseMs: 40, keys: 300 },
  { name: 'Back to back', pauseMs: 0, keys: 3000 },
];
const WARM_UP_KEYS = 500;
const SETTLE_MS = 1000;

export async function benchTerminal(): Promise<void> {
  const sandbox = await openSandbox([]);
  const echoes = new EventEmitter();
  const args = ['--import', 'tsx', 'bench/relay.ts', join(sandbox.bin, 'tmux'), join(sandbox.root, 'relay'), 'relay'];
  const relay = spawn(process.execPath, args, { env: sandbox.env, stdio: ['ignore', 'pipe', 'inherit'] });
  const bare = new WebSocket(`ws://127.0.0.1:${Number(await once(relay.stdout, 'data'))}`);
  bare.on('message', () => echoes.emit('relay'));
  try {
    const { url } = JSON.parse((await sandbox.run(['daemon', 'start', '--json'])).stdout);
    const client = await connect({ url, token: readFileSync(join(findHome(sandbox.env).dir, 'token'), 'utf8') });
    await client.call('sessions.create', { key: 'bench', tool: 'shell' });
    const terminal = await openTerminal(client, { key: 'bench', cols: 80, rows: 24, onData: () => echoes.emit('signalbox') });
    const ways = { relay: (key: string) => bare.send(key), signalbox: terminal.input };
    await delay(SETTLE_MS);

    /** Each letter is rubbed out by the next key, so the line never fills. */
    async function measure(keys: number, pauseMs: number) {
      const times = { relay: [] as number[], signalbox: [] as number[] };
      for (let n = 0; n < keys; n++) {
        for (const way of n % 4 < 2 ? (['relay', 'signalbox'] as const) : (['signalbox', 'relay'] as const)) {
          const [echo, startedAt] = [once(echoes, way), performance.now()];
          ways[way](n % 2 ? '\x7f' : 'x');
          await echo;
          times[way].push(performance.now() - startedAt);
          if (pauseMs) await delay(pauseMs);
        }
      }
      return times;
    }

    await measure(WARM_UP_KEYS, 0);
    const spread = (times: number[]) => `${quantile(times, 0.5).toFixed(2)} ms (${quantile(times, 0.9).toFixed(2)})`;
    console.log('Keystroke echo: the median, and the 90th percentile\n');
    console.log('| Pace | Keys | Minimal relay | Signalbox | Ratio |\n| --- | --- | --- | --- | --- |');
    for (const { name, keys, pauseMs } of PACES) {
      const { relay, signalbox } = await measure(keys, pauseMs);
      const ratio = (quantile(signalbox, 0.5) / quantile(relay, 0.5)).toFixed(2);
      console.log(`| ${name} | ${keys} | ${spread(relay)} | ${spread(signalbox)} | ${ratio} |`);
    }
    console.log();
    client.close();
  } finally {
    bare.close();
    await sandbox.close();
  }
}
