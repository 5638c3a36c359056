// The benchmarks: all but the soak, or the one that the first argument names.
import { cpus } from 'node:os';
import { installTool } from '../sandbox/install.js';
import { continueOffline } from '../sandbox/network.js';
import { systemProgram } from '../sandbox/system.js';
import { SCRIPTING } from '../src/tools/stub/index.js';
import { benchFootprint, installPackage } from './footprint.js';
import { benchHistory, installCcusage } from './history.js';
import { benchHosts, HOSTS_TOOL } from './hosts.js';
import { TOOL } from './rig.js';
import { benchScale } from './scale.js';
import { benchSend } from './send.js';
import { benchSignals } from './signals.js';
import { benchSoak } from './soak.js';
import { benchStart } from './start.js';
import { benchTerminal } from './terminal.js';
import { benchWeb } from './web.js';

const [only, ...args] = process.argv.slice(2);
const tools = args.length ? args : Object.keys(SCRIPTING);

/** `fetch` gets what `run` needs, while there is still a network. */
const BENCHMARKS: Record<string, { fetch?(): unknown; run(): Promise<void>; onRequest?: true }> = {
  send: { fetch: () => tools.map((tool) => installTool(tool)), run: () => benchSend(tools) },
  signals: { fetch: () => installTool(TOOL), run: benchSignals },
  start: { run: benchStart },
  footprint: { fetch: () => [installTool(TOOL), installPackage()], run: benchFootprint },
  scale: { run: benchScale },
  soak: { fetch: () => installTool(TOOL), run: () => benchSoak(Number(args[0] ?? 15)), onRequest: true },
  hosts: { fetch: () => [installTool(HOSTS_TOOL), systemProgram('sshd'), systemProgram('nats-server')], run: benchHosts },
  terminal: { run: benchTerminal },
  web: { fetch: () => [installTool('claude'), systemProgram('chromium')], run: benchWeb },
  history: { fetch: () => [installCcusage(), systemProgram('rg')], run: () => benchHistory(Number(args[0] ?? 2000)) },
};

const chosen = Object.entries(BENCHMARKS).flatMap(([name, benchmark]) =>
  (only ? name === only : !benchmark.onRequest) ? benchmark : [],
);
if (!chosen.length) throw new Error(`Give no argument, or one of: ${Object.keys(BENCHMARKS).join(', ')}.`);
continueOffline(() => chosen.map(({ fetch }) => fetch?.()));

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node.js ${process.version}\n`);
for (const { run } of chosen) await run();
process.exit(0);
