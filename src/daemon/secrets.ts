// The small private files of a home.
import { renameSync, writeFileSync } from 'node:fs';
import { readText } from '../tools/files.js';

export function writePrivate(path: string, text: string): string {
  writeFileSync(`${path}.new`, `${text}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  return text;
}

/** A value that is made once for a home. */
export const remembered = (path: string, make: () => string) => readText(path)?.trim() || writePrivate(path, make());
