// History beside what a person would otherwise run, on one synthetic corpus. It needs Linux and `rg`.
import { deepEqual, equal } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { installPackage } from '../sandbox/install.js';
import { openSandbox } from '../sandbox/sandbox.js';
import { localClient } from '../src/client/socket.js';
import { writeCorpus } from './corpus.js';
import { quantile } from './quantile.js';

/** ccusage does not run on Node.js 20, and is fastest on Bun. */
export const installCcusage = () => ({
  bun: installPackage('bun', 'bun', '1.5.0'),
  ccusage: installPackage('ccusage', 'ccusage', '19.0.3'),
});

const PARSE_EVERY_LINE = `const fs = require('node:fs');
  for (const name of fs.readdirSync('.', { recursive: true }))
    if (name.endsWith('.jsonl')) for (const line of fs.readFileSync(name, 'utf8').split('\\n')) if (line) JSON.parse(line);`;

async function median(runs: number, work: (run: number) => unknown, before?: () => unknown): Promise<number> {
  const times = [];
  for (let run = 0; run < runs; run++) {
    await before?.();
    const start = performance.now();
    await work(run);
    times.push(performance.now() - start);
  }
  return quantile(times, 0.5);
}

export async function benchHistory(conversations: number): Promise<void> {
  // On a large corpus one run of the slow steps takes minutes.
  const runs = conversations > 5000 ? 1 : 3;
  const sandbox = await openSandbox([]);
  const client = localClient({ env: sandbox.env, start: false });
  const [store, index] = [join(sandbox.home, '.claude'), join(sandbox.home, '.local/state/signalbox/history.db')];
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env: sandbox.env, cwd: store, encoding: 'utf8', maxBuffer: 1e8 });
  const restart = async () => {
    await sandbox.run(['daemon', 'stop']);
    await sandbox.run(['daemon', 'start']);
  };
  const row = (name: string, ours: number, other: string, theirs: number) =>
    console.log(
      `| ${name} | ${ours.toFixed(ours < 100 ? 1 : 0)} ms | ${other}: ${theirs.toFixed(0)} ms | ${(theirs / ours).toFixed(2)}x |`,
    );
  try {
    const { bytes, tokens, needles } = writeCorpus(store, conversations);
    for (const [name, path] of Object.entries(installCcusage())) symlinkSync(path, join(sandbox.bin, name));
    const words = [...needles.keys()];
    run('sync');
    console.log(`History: ${conversations} conversations, ${(bytes / 1e9).toFixed(2)} GB; medians\n`);
    console.log('| Figure | Signalbox | Beside | Faster by |\n| --- | --- | --- | --- |');

    // In turns, so that a change in the machine's speed meets both.
    const parses: number[] = [];
    const afresh = async () => {
      await restart();
      run('rm', '-f', index);
      parses.push(await median(1, () => run('node', '-e', PARSE_EVERY_LINE)));
    };
    const cold = await median(runs, () => client.call('history.index'), afresh);
    row('Cold index', cold, '`JSON.parse` of every line', quantile(parses, 0.5));
    const { pid } = await client.call('daemon.status');
    const worker = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim();
    const peakMb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${worker}/status`, 'utf8'))?.[1]) / 1024;

    const rare = await median(words.length, async (n) => {
      equal(
        (await client.call('history.search', { query: words[n] ?? '' })).rows[0]?.conversationId,
        needles.get(words[n] ?? ''),
      );
    });
    row(
      'Search for a rare word, over the socket',
      rare,
      '`rg -l`',
      await median(5, (n) => run('rg', '-l', words[n % words.length] ?? '', '.')),
    );
    const common = await median(9, () => client.call('history.search', { query: 'src' }));
    row('Search for a word in most turns', common, '`rg -l`', await median(5, () => run('rg', '-l', 'src', '.')));

    const ours = await median(7, () => {
      const { costUsd: _, knownCostUsd: __, ...totals } = JSON.parse(run('signalbox', 'history', 'usage', '--json')).totals;
      deepEqual(totals, tokens);
    });
    const theirs = await median(runs, () => {
      const { totals } = JSON.parse(run('ccusage', 'claude', 'daily', '--json', '--offline'));
      deepEqual(
        [totals.inputTokens, totals.outputTokens, totals.cacheCreationTokens, totals.cacheReadTokens],
        Object.values(tokens),
      );
    });
    row('`history usage`, whole command', ours, 'ccusage 19.0.3 on Bun, equal totals', theirs);
    const asleep = await median(runs, () => run('signalbox', 'history', 'usage', '--json'), restart);
    row('The same after a restart, nothing changed', asleep, 'ccusage', theirs);
    console.log(
      `\nIndex: ${((100 * statSync(index).size) / bytes).toFixed(1)}% of the corpus. Peak memory of its process: ${peakMb.toFixed(0)} MB.`,
    );
  } finally {
    client.close();
    await sandbox.close();
  }
}
