// Following the files that tools write.
import {
  closeSync,
  existsSync,
  type FSWatcher,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
  watch,
} from 'node:fs';
import { basename, dirname } from 'node:path';
import { systemCode } from '../protocol/errors.js';
import { statFields } from './system.js';

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ESRCH'].includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}

export const readText = (path: string) => unlessMissing(() => readFileSync(path, 'utf8'));
export const listDir = (path: string) => unlessMissing(() => readdirSync(path)) ?? [];
export const statOf = (path: string) => unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
export const realFolder = (path: string) => (existsSync(path) ? realpathSync(path) : path);

/** Undefined for text that is cut short or is no object, as another program's file may be at any moment. */
export function parseObject<T extends object>(text: string | undefined): T | undefined {
  try {
    const value: unknown = JSON.parse(text ?? '');
    return typeof value === 'object' && value !== null ? (value as T) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Calls `changed` when a file in `dir` whose name is `wanted` appears, changes or goes, and returns the way to stop.
 * The folder need not exist yet: its nearest ancestor is watched until it does.
 */
export function watchFiles(dir: string, wanted: (name: string) => boolean, changed: () => void): () => void {
  let watcher: FSWatcher | undefined;

  function arm(): void {
    watcher?.close();
    let [watched, missing] = [dir, ''];
    while (!existsSync(watched)) [watched, missing] = [dirname(watched), watched];
    watcher = unlessMissing(() =>
      watch(watched, (_event, name) => {
        const moved = name === null || name === basename(watched) || name === basename(missing);
        if (moved) arm();
        if (moved || (!missing && wanted(name))) changed();
      }).on('error', changed),
    );
    if (!watcher || (missing && existsSync(missing))) arm();
  }

  arm();
  return () => watcher?.close();
}

/** Whether a process runs. `startedAt` is its start time as Linux counts it, which tells a reused pid. */
export function isRunning(pid: number, startedAt?: string): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  const fields = statFields(pid);
  if (fields) return fields[0] !== 'Z' && (startedAt === undefined || fields[19] === startedAt);
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The start of a file; empty if it cannot be read. */
export function headOf(path: string, bytes: number): string {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const buffer = Buffer.alloc(bytes);
    return buffer.toString('utf8', 0, readSync(file, buffer));
  } catch {
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
