// Claude Code's own list of its live processes. It follows every change of state, also those that no hook reports.
import { join } from 'node:path';
import { isRunning, listDir, parseObject, readText } from '../files.js';
import type { Place } from '../tool.js';

export interface Registration {
  pid: number;
  procStart?: string;
  sessionId: string;
  status?: string;
  waitingFor?: string;
  statusUpdatedAt?: number;
}

export const registryDir = ({ configDir }: Place) => join(configDir, 'sessions');

/** An entry stays behind after SIGKILL, so it counts only while its process runs. */
export function readRegistration(place: Place, file: string): Registration | undefined {
  const entry = parseObject<Registration>(readText(join(registryDir(place), file)));
  return entry && isRunning(entry.pid, entry.procStart) ? entry : undefined;
}

export function holders(place: Place, id: string): number[] {
  return listDir(registryDir(place))
    .filter((file) => /^\d+\.json$/.test(file))
    .flatMap((file) => readRegistration(place, file) ?? [])
    .filter((entry) => entry.sessionId === id)
    .map((entry) => entry.pid);
}
