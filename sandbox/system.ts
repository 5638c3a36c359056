// The programs that the tests and benchmarks take from the system.
import { spawnSync } from 'node:child_process';
import { findExecutable } from '../src/terminal/executable.js';

/** Each with its Debian package. */
export const SYSTEM_PROGRAMS = {
  ssh: 'openssh-client',
  sshd: 'openssh-server',
  'nats-server': 'nats-server',
  ip: 'iproute2',
  git: 'git',
  ps: 'procps',
  lsof: 'lsof',
  'systemd-analyze': 'systemd',
  rg: 'ripgrep',
  nginx: 'nginx-light',
  chromium: 'chromium',
};

/** Its path. Root gets a missing one installed. Anyone else is told how, since a server's package may also start it. */
export function systemProgram(name: keyof typeof SYSTEM_PROGRAMS): string {
  const find = () => findExecutable(name, `${process.env.PATH}:/usr/sbin:/sbin`);
  if (!find() && process.getuid?.() === 0) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    for (const args of [['update'], ['install', '--no-install-recommends', SYSTEM_PROGRAMS[name]]])
      spawnSync('apt-get', ['-qy', ...args], { stdio: ['ignore', 2, 2], env });
  }
  const path = find();
  if (!path) throw new Error(`${name} is missing. On Debian: sudo apt-get install ${SYSTEM_PROGRAMS[name]}`);
  return path;
}
