// Installs the pinned release of a tool on demand, into a cache outside the package.
// If SIGNALBOX_LATEST_TOOLS names a folder, the newest release goes there instead.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { toolNamed } from '../src/tools/index.js';

/** Returns the path of its executable. */
export function installTool(name: string): string {
  const tool = toolNamed(name);
  const { SIGNALBOX_LATEST_TOOLS: latest, XDG_CACHE_HOME } = process.env;
  const cache = latest ?? join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'signalbox/tools');
  const [id = '', version] = [tool.release?.package, latest ? 'latest' : tool.release?.version];
  const dir = join(cache, `${name}-${version}`);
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
  return join(dir, 'node_modules/.bin', tool.executable({}));
}
