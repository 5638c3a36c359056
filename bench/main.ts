// The benchmarks: all of them, or `send [TOOL…]`, or `terminal`, or `history [CONVERSATIONS]`.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { installTool } from '../sandbox/install.js';
import { continueOffline } from '../sandbox/network.js';
import { SCRIPTING } from '../src/tools/stub/index.js';
import { benchHistory, installCcusage } from './history.js';
import { benchSend } from './send.js';
import { benchTerminal } from './terminal.js';

const [only, ...args] = process.argv.slice(2);
if (only === 'terminal') {
  continueOffline(() => undefined);
  await benchTerminal();
  process.exit(0);
}
if (only && only !== 'send' && only !== 'history')
  throw new Error('Give no argument, `send [TOOL…]`, `terminal` or `history [CONVERSATIONS]`.');
const tools = only === 'history' ? [] : args.length ? args : Object.keys(SCRIPTING);

continueOffline(() => {
  for (const tool of tools) installTool(tool);
  if (only !== 'send') installCcusage();
});

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node.js ${process.version}\n`);
if (only !== 'history') await benchSend(tools);
if (only === 'send') process.exit(0);
if (!only) await benchTerminal();
if (spawnSync('rg', ['--version']).status === 0) await benchHistory(Number(args[0] ?? 2000));
else console.log('The history benchmark compares with ripgrep: install it, as with `sudo apt install ripgrep`.');
