// The benchmarks: all of them, or the one that the first argument names.
import { cpus } from 'node:os';
import { installTool } from '../sandbox/install.js';
import { continueOffline } from '../sandbox/network.js';
import { systemProgram } from '../sandbox/system.js';
import { SCRIPTING } from '../src/tools/stub/index.js';
import { benchHistory, installCcusage } from './history.js';
import { benchHosts, HOSTS_TOOL } from './hosts.js';
import { benchSend } from './send.js';
import { benchTerminal } from './terminal.js';
import { benchWeb } from './web.js';

const [only, ...args] = process.argv.slice(2);
const tools = args.length ? args : Object.keys(SCRIPTING);

/** `fetch` gets what `run` needs, while there is still a network. */
const BENCHMARKS: Record<string, { fetch?(): unknown; run(): Promise<void> }> = {
  send: { fetch: () => tools.map((tool) => installTool(tool)), run: () => benchSend(tools) },
  hosts: { fetch: () => [installTool(HOSTS_TOOL), systemProgram('sshd'), systemProgram('nats-server')], run: benchHosts },
  terminal: { run: benchTerminal },
  web: { fetch: () => [installTool('claude'), systemProgram('chromium')], run: benchWeb },
  history: { fetch: () => [installCcusage(), systemProgram('rg')], run: () => benchHistory(Number(args[0] ?? 2000)) },
};

const chosen = Object.entries(BENCHMARKS).flatMap(([name, benchmark]) => (name === (only ?? name) ? benchmark : []));
if (!chosen.length) throw new Error(`Give no argument, or one of: ${Object.keys(BENCHMARKS).join(', ')}.`);
continueOffline(() => chosen.map(({ fetch }) => fetch?.()));

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node.js ${process.version}\n`);
for (const { run } of chosen) await run();
process.exit(0);
