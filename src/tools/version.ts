import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { parseObject, readText } from './files.js';
import type { Env, Tool } from './tool.js';

/** Some tools take seconds to print their version, so the npm package around the executable is asked first. */
export async function installedVersion({ release }: Tool, executable: string, env: Env): Promise<string | undefined> {
  for (let dir = dirname(realpathSync(executable)); dir !== dirname(dir); dir = dirname(dir)) {
    const manifest = parseObject<{ name?: string; version?: string }>(readText(join(dir, 'package.json')));
    if (manifest && manifest.name === release?.package) return manifest.version;
  }
  const { stdout } = await promisify(execFile)(executable, ['--version'], { env, timeout: 20_000 });
  return /\d+\.\d+\.\d+/.exec(stdout)?.[0];
}
