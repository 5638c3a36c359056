// Every benchmark. Arguments narrow it to some tools.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { installTool } from '../sandbox/install.js';
import { offline } from '../sandbox/network.js';
import { SCRIPTING } from '../src/tools/stub/index.js';
import { ROUNDS, sendToModel } from './send.js';

const tools = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCRIPTING);

if (!process.env.SIGNALBOX_BENCH_INSIDE) {
  for (const tool of tools) installTool(tool);
  const again = offline([process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  process.exit(spawnSync(...again, { stdio: 'inherit', env: { ...process.env, SIGNALBOX_BENCH_INSIDE: '1' } }).status ?? 1);
}

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? 0;
const spread = (times: number[]) => `${quantile(times, 0.5).toFixed(0)} ms (${quantile(times, 0.9).toFixed(0)})`;

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node.js ${process.version}`);
console.log(`Send to model: the median of ${ROUNDS} prompts, and the 90th percentile\n`);
console.log('| Tool | Bare paste | `chat.send` | Ratio |\n| --- | --- | --- | --- |');
for (const tool of tools) {
  const { bare, send } = await sendToModel(tool);
  console.log(`| ${tool} | ${spread(bare)} | ${spread(send)} | ${(quantile(send, 0.5) / quantile(bare, 0.5)).toFixed(2)} |`);
}
