// Send-to-model time over the socket, beside a bare paste into the same running tool, taken in turns.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { openSandbox } from '../sandbox/sandbox.js';
import { localClient } from '../src/client/socket.js';
import type { Sandbox } from '../src/daemon/sandbox.js';
import type { Session } from '../src/protocol/types.js';
import { script } from '../src/terminal/control.js';
import { bracketed, KEY } from '../src/terminal/keys.js';
import { SCRIPTING } from '../src/tools/stub/index.js';
import { quantile } from './quantile.js';

export const ROUNDS = 30;
export const WARM_UP_ROUNDS = 3;
/** Each sample starts from a tool that has finished drawing its last turn. */
export const QUIET_MS = 400;
const ARRIVAL_DEADLINE_MS = 30_000;

export const spread = (times: number[]) => `${quantile(times, 0.5).toFixed(0)} ms (${quantile(times, 0.9).toFixed(0)})`;

/** The milliseconds from `submit` until the model has the prompt. It returns once the session is quiet again. */
export async function timeToModel(
  sandbox: Sandbox,
  key: string,
  submit: (text: string) => unknown,
  text: string,
): Promise<number> {
  const startedAt = performance.timeOrigin + performance.now();
  await submit(text);
  for (let waited = 0; waited < ARRIVAL_DEADLINE_MS; waited += QUIET_MS) {
    await delay(QUIET_MS);
    const arrival = (await sandbox.arrivals()).find(({ prompt }) => prompt.trim() === text);
    if (!arrival) continue;
    await sandbox.run(['wait', key]);
    await delay(QUIET_MS);
    return arrival.at - startedAt;
  }
  throw new Error(`"${text}" never reached the model`);
}

/** The times of each way into the sandbox's session `bench`. The order rotates. */
export async function inTurns<Way extends string>(sandbox: Sandbox, ways: Record<Way, (text: string) => unknown>) {
  const order = Object.keys(ways) as Way[];
  const times = Object.fromEntries(order.map((way) => [way, [] as number[]])) as Record<Way, number[]>;
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    for (const way of order) {
      const ms = await timeToModel(sandbox, 'bench', ways[way], `${way} ${round}`);
      if (round >= WARM_UP_ROUNDS) times[way].push(ms);
    }
    order.push(order.shift() as Way);
  }
  return times;
}

/** Submits a prompt over a control client of its own, so that it pays for no process either. */
export function barePaste(sandbox: Sandbox, { terminal, tool }: Session) {
  const { socket = '', pane = '', session = '' } = terminal ?? {};
  const attach = ['-S', socket, '-C', 'attach', '-f', 'no-output', '-t', `=${session}`];
  const tmux = spawn(join(sandbox.bin, 'tmux'), attach, { env: {}, stdio: ['pipe', 'ignore', 'inherit'] });
  const paste = (keys: string) =>
    tmux.stdin.write(`${script(['set-buffer', '-b', 'bare', keys], ['paste-buffer', '-dr', '-b', 'bare', '-t', pane])}\n`);
  const enterDelayMs = SCRIPTING[tool]?.enterDelayMs;
  return async (text: string) => {
    paste(bracketed(text) + (enterDelayMs ? '' : KEY.enter));
    if (enterDelayMs) await delay(enterDelayMs).then(() => paste(KEY.enter));
  };
}

async function sendToModel(tool: string): Promise<{ bare: number[]; send: number[] }> {
  const sandbox = await openSandbox([tool]);
  const client = localClient({ env: sandbox.env, start: false });
  try {
    await sandbox.run(['daemon', 'start']);
    const session = await client.call('sessions.create', { key: 'bench', tool, cwd: sandbox.project });
    const ways = {
      bare: barePaste(sandbox, session),
      send: (text: string) => client.call('chat.send', { key: 'bench', text }),
    };
    // A tool that has just started may take a blind Enter for a new line, so the checked way goes first.
    return await inTurns(sandbox, { send: ways.send, bare: ways.bare });
  } finally {
    client.close();
    await sandbox.close();
  }
}

export async function benchSend(tools: string[]): Promise<void> {
  console.log(`Send to model: the median of ${ROUNDS} prompts, and the 90th percentile\n`);
  console.log('| Tool | Bare paste | `chat.send` | Ratio |\n| --- | --- | --- | --- |');
  for (const tool of tools) {
    const { bare, send } = await sendToModel(tool);
    console.log(`| ${tool} | ${spread(bare)} | ${spread(send)} | ${(quantile(send, 0.5) / quantile(bare, 0.5)).toFixed(2)} |`);
  }
  console.log();
}
