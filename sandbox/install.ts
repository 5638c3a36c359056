// Installs pinned releases on demand, into a cache outside the package.
// If SIGNALBOX_LATEST_TOOLS names a folder, each tool's newest release goes there instead.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { toolNamed } from '../src/tools/index.js';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'signalbox/tools');

/** Returns the path of the program. */
export function installPackage(program: string, id: string, version: string, cache = CACHE): string {
  const dir = join(cache, `${program}-${version}`);
  if (!existsSync(dir)) {
    console.error(`Installing ${id} ${version} into ${dir}`);
    mkdirSync(cache, { recursive: true });
    // Moved into place only when whole, so that a broken download is not taken for an install.
    const partial = mkdtempSync(`${dir}.`);
    try {
      writeFileSync(
        join(partial, 'package.json'),
        JSON.stringify({ dependencies: { [id]: version }, allowScripts: { [id]: true } }),
      );
      execFileSync('npm', ['install', '--prefix', partial, '--ignore-scripts=false', '--no-audit', '--no-fund'], {
        stdio: ['ignore', 2, 2],
      });
      if (!existsSync(dir)) renameSync(partial, dir);
    } finally {
      rmSync(partial, { recursive: true, force: true });
    }
  }
  return join(dir, 'node_modules/.bin', program);
}

export function installTool(name: string): string {
  const tool = toolNamed(name);
  const { package: id = '', version = '' } = tool.release ?? {};
  const latest = process.env.SIGNALBOX_LATEST_TOOLS;
  return installPackage(tool.executable({}), id, latest ? 'latest' : version, latest);
}
