import { spawnSync } from 'node:child_process';

/** A command that has loopback and no other network, and mounts of its own, where the system allows that; else the command as it is. */
export function offline(command: string[]): [string, string[]] {
  const flags = ['--net', '--mount', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
  const prefix = [...flags, 'sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', 'sh'];
  if (spawnSync('unshare', [...prefix, 'true']).status === 0) return ['unshare', [...prefix, ...command]];
  return [command[0] ?? '', command.slice(1)];
}

/** Runs this script again offline, after `fetch`, and exits with it. It returns only in that second run. */
export function continueOffline(fetch: () => void): void {
  if (process.env.SIGNALBOX_OFFLINE_RUN) return;
  fetch();
  const again = offline([process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  process.exit(spawnSync(...again, { stdio: 'inherit', env: { ...process.env, SIGNALBOX_OFFLINE_RUN: '1' } }).status ?? 1);
}
