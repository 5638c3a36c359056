// Runs the core of the suite on other platforms, one at a time. An argument names one of them, or else a test file to run instead.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { installTool } from '../sandbox/install.js';
import { offline } from '../sandbox/network.js';
import { systemProgram } from '../sandbox/system.js';
import { findExecutable } from '../src/terminal/executable.js';

/** The unit tests, and those on real tmux with a shell and Claude Code. One of them needs Gemini CLI. */
const CORE = [
  'src/',
  ...['terminal', 'live-terminal', 'attach', 'sessions', 'delivery', 'recovery', 'daemon'].map((name) => `test/${name}.test.ts`),
];
/** `package` is conda-forge's. */
const PLATFORMS: Record<string, { program?: string; package?: string; unprivileged?: true }> = {
  'tmux-3.2a': { program: 'tmux', package: 'tmux=3.2a' },
  'tmux-3.4': { program: 'tmux', package: 'tmux=3.4' },
  'tmux-3.6a': { program: 'tmux', package: 'tmux=3.6a' },
  'node-24': { program: 'node', package: 'nodejs=24' },
  'node-26': { program: 'node', package: 'nodejs=26' },
  'not-root': { unprivileged: true },
};
const NOBODY = 65534;
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'signalbox/platforms');
const isRoot = process.getuid?.() === 0;

/** Returns the folder of its programs. */
function install(name: string, spec: string, program: string): string {
  const prefix = join(CACHE, name);
  if (!existsSync(join(prefix, 'bin', program))) {
    if (!findExecutable('micromamba', process.env.PATH)) throw new Error(`${name} needs micromamba, to install ${spec}.`);
    execFileSync('micromamba', ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec], {
      stdio: ['ignore', 2, 2],
    });
  }
  return join(prefix, 'bin');
}

/** Copies of the checkout and the tools, since another user may not be able to reach ours. */
function stageIn(dir: string): void {
  const tools = join(dir, '.cache/signalbox/tools');
  mkdirSync(tools, { recursive: true });
  for (const tool of ['claude', 'gemini']) execFileSync('cp', ['-RPp', dirname(dirname(dirname(installTool(tool)))), tools]);
  execFileSync('cp', ['-RPp', '.', join(dir, 'checkout')]);
}

function passesOn(name: string, dir: string, files: string[]): boolean {
  const { program, package: spec, unprivileged } = PLATFORMS[name] ?? {};
  const bin = program && spec ? install(name, spec, program) : dirname(process.execPath);
  const env = {
    HOME: dir,
    PATH: `${bin}:${process.env.PATH}`,
    LANG: 'C.UTF-8',
    SEED: process.env.SEED,
    NO_COLOR: process.env.NO_COLOR,
  };
  // For anyone else, going offline has made them root in name, and this undoes that.
  const drop = isRoot
    ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups']
    : ['unshare', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`];
  if (unprivileged && isRoot) execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, dir]);
  const script = 'echo "$0: Node.js $(node -v), $(tmux -V), uid $(id -u)"; exec node node_modules/vitest/vitest.mjs run "$@"';
  const command = [...(unprivileged ? drop : []), 'sh', '-c', script, name, '--project=unit', '--project=real', ...files];
  return spawnSync(...offline(command), { cwd: join(dir, 'checkout'), env, stdio: 'inherit' }).status === 0;
}

const args = process.argv.slice(2);
const named = Object.keys(PLATFORMS).filter((name) => args.includes(name));
const files = args.filter((arg) => !named.includes(arg));
const dir = mkdtempSync(join(tmpdir(), 'signalbox-platforms-'));
try {
  for (const program of ['ps', 'lsof'] as const) systemProgram(program);
  stageIn(dir);
  const names = named.length ? named : Object.keys(PLATFORMS);
  const failed = names.filter((name) => !passesOn(name, dir, files.length ? files : CORE));
  for (const name of names) console.log(`${name}: ${failed.includes(name) ? 'failed' : 'passed'}`);
  process.exitCode = failed.length ? 1 : 0;
} finally {
  rmSync(dir, { recursive: true, force: true });
}
