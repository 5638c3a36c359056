// Runs a verification's command, and leaves none of its processes behind.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { VerificationRun } from '../protocol/methods/verification.js';
import { Excerpt } from './plain.js';

/** A compiler's first error is at the start, a test runner's summary at the end. Together, about 4,000 tokens. */
const OUTPUT = { head: 4000, tail: 12_000 };
/** A process that has left the group can hold the output open for ever. */
const DRAIN_MS = 1000;

/**
 * A guard in the command's process group kills the group once our end of a pipe closes. That also happens when the daemon is
 * killed, and needs no pid, which could have been reused.
 */
const GUARDED = `(trap '' HUP INT TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$1" 2>&1 3<&-`;

interface Check {
  command: string;
  timeoutMs: number;
  cwd: string;
  env: Record<string, string>;
  signal: AbortSignal;
}

/** Never rejects: a command that cannot start is a failed run. */
export async function runCheck({ command, timeoutMs, cwd, env, signal }: Check): Promise<VerificationRun> {
  const startedAt = new Date().toISOString();
  const output = new Excerpt(OUTPUT);
  let timedOut = false;
  const exitCode = await new Promise<number | null>((resolve, reject) => {
    if (!existsSync(cwd)) throw new Error(`the folder ${cwd} does not exist`);
    const child = spawn('/bin/sh', ['-c', GUARDED, 'sh', command], {
      ...{ cwd, env, detached: true },
      stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
    }).on('error', reject);
    // With no file descriptor left, it has no streams.
    if (child.pid === undefined) return;
    const kill = () => child.stdio[3]?.destroy();
    let timer = setTimeout(() => {
      timedOut = true;
      kill();
      // In case the command has killed its guard.
      child.kill('SIGKILL');
    }, timeoutMs);
    signal.addEventListener('abort', kill);
    child.stdout?.setEncoding('utf8').on('data', (text: string) => output.add(text));
    child.on('exit', () => {
      kill();
      clearTimeout(timer);
      timer = setTimeout(() => child.stdout?.destroy(), DRAIN_MS);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      resolve(code);
    });
  }).catch((error: Error) => {
    output.add(`It could not start: ${error.message}.`);
    return null;
  });
  return { exitCode, timedOut, output: output.text, startedAt, endedAt: new Date().toISOString() };
}
