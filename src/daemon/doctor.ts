// Checks this machine's set-up. It runs in the command's own process, so it works when the daemon cannot start.
import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { findHome } from '../protocol/home.js';
import type { Check } from '../protocol/types.js';
import { formatOf } from '../store/store.js';
import { faultOf, tmuxVersion } from '../terminal/version.js';
import { statOf } from '../tools/files.js';
import { defaultTool, installHint, pathOf, TOOLS } from '../tools/index.js';
import type { Env, Tool } from '../tools/tool.js';
import { installedVersion } from '../tools/version.js';
import { readConfig } from './config.js';
import { MIGRATIONS } from './daemon.js';

const LOW_DISK_BYTES = 50e6;

export async function check(
  name: string,
  test: () => string | Promise<string>,
  severity: Check['status'] = 'failed',
): Promise<Check> {
  try {
    return { name, status: 'ok', detail: await test(), hint: null };
  } catch (cause) {
    const { message, hint, code } = asSignalboxError(cause);
    return { name, status: severity, detail: message, hint: code === 'internal' ? null : hint };
  }
}

async function toolVersion(tool: Tool, env: Env): Promise<string> {
  const path = pathOf(tool, env);
  if (!path) throw new SignalboxError('tool-not-found', 'not installed.', installHint(tool));
  if (!tool.release) return path;
  const version = await installedVersion(tool, path, env).catch(() => undefined);
  const detail = `${version ?? 'an unknown version'} (tested: ${tool.release.version}) at ${path}`;
  if (version === tool.release.version) return detail;
  throw new SignalboxError('unsupported', `${detail}.`, `Check it with \`signalbox doctor --probe ${tool.name}\`.`);
}

function freeSpace(dir: string): string {
  if (!statOf(dir)) return `${dir}, not made yet`;
  const { bavail, bsize } = statfsSync(dir);
  const detail = `${dir}, ${Math.floor((bavail * bsize) / 1e6)} MB free`;
  if (bavail * bsize < LOW_DISK_BYTES) throw new SignalboxError('disk-full', detail, 'Free some space.');
  return detail;
}

async function checkTmux(env: Env): Promise<Check> {
  const found = await check('tmux', () => tmuxVersion(env.PATH));
  const fault = faultOf(found.detail);
  return fault ? { ...found, ...fault, status: 'warning' } : found;
}

export function checkMachine(env: Env): Promise<Check[]> {
  const home = findHome(env);
  const state = join(home.dir, 'state.db');
  const tools = TOOLS.map((tool) => check(tool.name, () => toolVersion(tool, env), defaultTool(env) ? 'warning' : 'failed'));
  return Promise.all([
    check('node', () => process.version),
    checkTmux(env),
    check('home', () => freeSpace(home.dir)),
    check(
      'config',
      () =>
        `${home.config}${statOf(home.config) ? `, agents: ${[...readConfig(home.config).agents.keys()].join(', ')}` : ' (none; defaults apply)'}`,
    ),
    check('state', () => (statOf(state) ? `format ${formatOf(state, MIGRATIONS.length, true)}, whole` : 'not made yet')),
    ...tools,
  ]);
}
