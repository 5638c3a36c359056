// A session's environment. It may hold keys, so it lives in one private file and never in an argument, a log or a reply.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../protocol/text.js';
import { TERM } from '../terminal/config.js';
import { parseObject, readText } from '../tools/files.js';
import { TOOLS } from '../tools/index.js';
import type { Env } from '../tools/tool.js';

/** What describes the caller's own terminal, shell or selection, and would mislead the tool. */
const CALLERS_OWN = /^(TMUX\w*|TERM|TERM_PROGRAM\w*|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_|SIGNALBOX_(AGENT|SESSION))$/;

/** The layers merged, later ones winning, less what a tool must not inherit. */
export function composeEnvironment(...layers: (Env | undefined)[]): Env {
  const inherits = (name: string) =>
    /^[A-Za-z_]\w*$/.test(name) && !CALLERS_OWN.test(name) && !TOOLS.some((tool) => tool.childMarkers?.test(name));
  const env: Env = Object.fromEntries(layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([name]) => inherits(name)));
  return env.LC_ALL || env.LC_CTYPE || env.LANG
    ? env
    : { ...env, LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' };
}

export function saveEnvironment(dir: string, env: Env): void {
  writeFileSync(join(dir, 'env.new'), JSON.stringify(env), { mode: 0o600, flush: true });
  renameSync(join(dir, 'env.new'), join(dir, 'env.json'));
}

export const loadEnvironment = (dir: string) => parseObject<Env>(readText(join(dir, 'env.json')));

/** Writes a script that becomes the tool and deletes itself, and returns the command that runs it. */
export function launchCommand(dir: string, cwd: string, env: Env, argv: string[]): string[] {
  const path = join(dir, 'launch.sh');
  const lines = [
    'command -p rm -f -- "$0"',
    `cd -- ${shellWord(cwd)} || exit 1`,
    'unset OLDPWD',
    // Through `command`, a variable that this shell keeps read-only does not end the script.
    ...Object.entries({ ...env, TERM }).map(([name, value]) => `command export ${name}=${shellWord(value)} 2>/dev/null`),
    `exec ${argv.map(shellWord).join(' ')}`,
  ];
  writeFileSync(path, `${lines.join('\n')}\n`, { mode: 0o600 });
  return ['/usr/bin/env', '-i', '/bin/sh', path];
}
