// Which session this process runs in. Some tools start an MCP server with a cleared environment, so the variable may be gone.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Session } from '../protocol/types.js';

/** 0 if it cannot be told. */
function parentOf(pid: number): number {
  try {
    if (process.platform !== 'linux')
      return Number(execFileSync('/bin/ps', ['-o', 'ppid=', '-p', `${pid}`], { encoding: 'utf8' }));
    return Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

/** The one of this host's sessions whose tool is an ancestor of this process. */
export function enclosingSession(sessions: Session[]): Session | undefined {
  for (let pid = process.ppid; pid > 1; pid = parentOf(pid)) {
    const session = sessions.find((candidate) => candidate.pid === pid);
    if (session) return session;
  }
  return undefined;
}
