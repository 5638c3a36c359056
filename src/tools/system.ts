// What the system says of other processes: from /proc on Linux, and elsewhere from `ps` and `lsof`.
// There is nothing to say of one that has ended, and less of another user's.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import type { Running } from './tool.js';

interface Status {
  parent: number;
  /** Whether its group has its terminal's keyboard. */
  foreground: boolean;
}

interface System {
  running(): Running[];
  status(pid: number): Status | undefined;
  /** As NAME=VALUE. */
  variables(pid: number): string[];
  /** The processes that hold a lock on a file. */
  lockers(path: string): number[];
}

function fromProc(file: string): string {
  try {
    return readFileSync(`/proc/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** A process's status fields after its name. Only Linux has them. */
export const statFields = (pid: number) => /^.*\) (.*)/s.exec(fromProc(`${pid}/stat`))?.[1]?.split(' ');

export const BY_PROC: System = {
  running: () =>
    readdirSync('/proc').flatMap((name) =>
      /^\d+$/.test(name) ? { pid: Number(name), argv: fromProc(`${name}/cmdline`).split('\0') } : [],
    ),
  status(pid) {
    const fields = statFields(pid);
    return fields && { parent: Number(fields[1]), foreground: fields[2] === fields[5] };
  },
  variables: (pid) => fromProc(`${pid}/environ`).split('\0'),
  lockers(path) {
    const inode = statSync(path, { throwIfNoEntry: false })?.ino;
    const locks = fromProc('locks').matchAll(/^\d+: FLOCK +\w+ +WRITE (\d+) \w+:\w+:(\d+) /gm);
    return [...locks].flatMap(([, pid, locked]) => (Number(locked) === inode ? Number(pid) : []));
  },
};

/** Its output as rows of words. */
function ask(program: string, ...args: string[]): string[][] {
  const { stdout } = spawnSync(program, args, {
    encoding: 'utf8',
    env: { PATH: '/bin:/usr/bin:/usr/sbin' },
    timeout: 5000,
    maxBuffer: 2 ** 26,
  });
  return (stdout ?? '').split('\n').flatMap((row) => (row.trim() ? [row.trim().split(/\s+/)] : []));
}

/** It cannot tell a space in a word from one between words, nor a locked file from an open one. */
export const BY_PS: System = {
  running: () => ask('ps', '-A', '-ww', '-o', 'pid=', '-o', 'args=').map(([pid, ...argv]) => ({ pid: Number(pid), argv })),
  status(pid) {
    const [[parent, group, leading] = []] = ask('ps', '-o', 'ppid=', '-o', 'pgid=', '-o', 'tpgid=', '-p', `${pid}`);
    return parent ? { parent: Number(parent), foreground: group === leading } : undefined;
  },
  variables: (pid) => ask('ps', 'eww', '-o', 'command=', '-p', `${pid}`).flat(),
  lockers: (path) => ask('lsof', '-t', '--', path).map(([pid]) => Number(pid)),
};

export const system = process.platform === 'linux' ? BY_PROC : BY_PS;
