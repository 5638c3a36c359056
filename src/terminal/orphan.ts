// A control client whose daemon was killed waits for ever to flush its output. Until it goes its server cannot exit,
// and after a kill-server accepts no new client either. So each daemon ends its predecessor's.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

/** The pid may have been reused, so it counts only while it is still a control client of this socket. */
export function endOrphanedClient(pidFile: string, socket: string): void {
  try {
    const pid = Number(readFileSync(pidFile, 'utf8'));
    if (!(pid > 1 && process.kill(pid, 0))) return;
    const args =
      process.platform === 'linux'
        ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')
        : execFileSync('/bin/ps', ['-ww', '-o', 'args=', '-p', `${pid}`], { encoding: 'utf8' });
    if (args.includes(` -S ${socket} `) && args.includes(' -C ')) process.kill(pid, 'SIGKILL');
  } catch {
    // There was none, or it has gone by itself.
  }
}

export function rememberClient(pidFile: string, pid: number | undefined): void {
  try {
    writeFileSync(pidFile, `${pid}`);
  } catch {
    // A full disk must not keep us from the sessions.
  }
}
