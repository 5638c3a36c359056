// Runs every test, with no network but loopback where the system allows that, and ends on the totals.
// Arguments narrow the run to the files whose names hold them. `--latest` takes the tools' newest releases.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installTool } from '../sandbox/install.js';
import { offline } from '../sandbox/network.js';
import { SYSTEM_PROGRAMS, systemProgram } from '../sandbox/system.js';
import { parseObject, readText } from '../src/tools/files.js';
import { SCRIPTING } from '../src/tools/stub/index.js';
import { installOpenCode2 } from '../test/support/opencode2.js';

const dir = mkdtempSync(join(tmpdir(), 'signalbox-test-'));
const filters = process.argv.slice(2).filter((arg) => arg !== '--latest');
if (process.argv.includes('--latest')) process.env.SIGNALBOX_LATEST_TOOLS = join(dir, 'tools');
for (const tool of Object.keys(SCRIPTING)) installTool(tool);
installOpenCode2();
for (const name of Object.keys(SYSTEM_PROGRAMS)) systemProgram(name as keyof typeof SYSTEM_PROGRAMS);

const report = join(dir, 'report.json');
const vitest = (...projects: string[]) => [
  ...[process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--passWithNoTests', ...filters],
  ...['--reporter=default', '--reporter=json', `--outputFile.json=${report}`, ...projects.map((name) => `--project=${name}`)],
];

const totals = { passed: 0, failed: 0 };
const runs: [string, string[]][] = [offline(vitest('unit', 'real')), [process.execPath, vitest('install').slice(1)]];
for (const run of runs) {
  const { status } = spawnSync(...run, { stdio: 'inherit' });
  const { numPassedTests = 0, numFailedTests = 0 } = parseObject<Record<string, number>>(readText(report)) ?? {};
  rmSync(report, { force: true });
  totals.passed += numPassedTests;
  // A run can also fail outside any test.
  totals.failed += Math.max(numFailedTests, status === 0 ? 0 : 1);
}
rmSync(dir, { recursive: true });
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exit(totals.failed || !totals.passed ? 1 : 0);
