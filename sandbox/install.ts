// Installs the pinned release of a tool on demand, into a cache outside the package.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { toolNamed } from '../src/tools/index.js';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'signalbox/tools');

/** Returns the path of its executable. */
export function installTool(name: string): string {
  const tool = toolNamed(name);
  const { package: id = '', version = '' } = tool.release ?? {};
  const dir = join(CACHE, `${name}-${version}`);
  if (!existsSync(dir)) {
    console.error(`Installing ${id} ${version} into ${dir}`);
    mkdirSync(CACHE, { recursive: true });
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
  return join(dir, 'node_modules/.bin', tool.executable({}));
}
