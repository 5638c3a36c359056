// `npm run chaos -- [--tool T] [--sends N] [--faults N] [--sessions N] [--seed N] [--round N]`. See docs/reliability.md.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { installTool } from '../sandbox/install.js';
import { continueOffline } from '../sandbox/network.js';
import { judge } from './judge.js';
import { planRun } from './plan.js';
import { playRound } from './round.js';

const text = { type: 'string' } as const;
const { tool = 'claude', ...given } = parseArgs({
  options: { tool: text, sends: text, faults: text, sessions: text, seed: text, round: text },
}).values;
for (const [name, value] of Object.entries(given))
  if (!/^\d{1,9}$/.test(value)) throw new Error(`--${name} takes a whole number.`);
const [seed, sends] = [Number(given.seed ?? Date.now() % 1e9), Number(given.sends ?? 300)];
const size = { sends, faults: Number(given.faults ?? Math.ceil(sends / 16)), sessions: Number(given.sessions ?? 3) };
const rounds = planRun(seed, size).filter(({ number }) => number === Number(given.round ?? number));
if (!rounds.length) throw new Error(`This run has no round ${given.round}.`);

continueOffline(() => installTool(tool));
console.log(`--tool ${tool} --sends ${sends} --faults ${size.faults} --sessions ${size.sessions} --seed ${seed}`);

const tally = (words: string[]) =>
  [...new Set(words)]
    .sort()
    .map((word) => `${words.filter((other) => other === word).length} ${word}`)
    .join(', ');
const [states, faults, broken] = [[], [], []] as [string[], string[], string[]];
for (const round of rounds) {
  const { record, struck, evidence } = await playRound(tool, round);
  const arrived = new Set(record.arrivals.map(({ prompt }) => prompt.trim()));
  const own = record.sends.map(
    ({ receipt, text }) =>
      `${receipt?.state} (${receipt?.reason ? `${receipt.reason}; ` : ''}${arrived.has(text) ? 'arrived' : 'did not arrive'})`,
  );
  const verdict = judge(record);
  states.push(...own);
  faults.push(...struck);
  broken.push(...verdict);
  console.log(`round ${round.number}: ${tally(own)}; ${struck.length} faults; ${verdict.length} broken`);
  if (!verdict.length) continue;
  const file = join(mkdtempSync(join(tmpdir(), 'signalbox-chaos-')), 'evidence.txt');
  writeFileSync(file, [evidence, ...[...record.sends, ...record.arrivals].map((part) => JSON.stringify(part))].join('\n'));
  console.log(
    `${verdict
      .slice(0, 10)
      .map((line) => `  ${line}`)
      .join('\n')}\n  Replay it with --round ${round.number}. The log is in ${file}`,
  );
}
console.log(
  `\n${states.length} sends: ${tally(states)}\n${faults.length} faults: ${tally(faults)}\n${broken.length} broken promises`,
);
process.exit(broken.length ? 1 : 0);
