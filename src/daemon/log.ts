// The daemon's log: one JSON object a line, in two files of bounded size. It never holds a prompt or an environment.
import { appendFileSync, renameSync } from 'node:fs';
import { statOf } from '../tools/files.js';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_TEXT_UNITS = 4000;

export type Log = (event: string, fields?: Record<string, unknown>) => void;

export function openLog(path: string, maxBytes = MAX_FILE_BYTES): Log {
  let size = statOf(path)?.size ?? 0;
  const clip = (_key: string, value: unknown) => (typeof value === 'string' ? value.slice(0, MAX_TEXT_UNITS) : value);
  return (event, fields) => {
    const line = Buffer.from(`${JSON.stringify({ at: new Date(), event, ...fields }, clip)}\n`);
    try {
      if (size + line.length > maxBytes) {
        size = 0;
        renameSync(path, `${path}.1`);
      }
      appendFileSync(path, line, { mode: 0o600 });
      size += line.length;
    } catch {
      // A full disk must not end the daemon, and there is nowhere else to say it.
    }
  };
}
