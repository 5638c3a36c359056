import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Where a program is on this PATH. Relative entries are skipped: they would depend on the daemon's folder. */
export function findExecutable(name: string, path = ''): string | undefined {
  const candidates = isAbsolute(name) ? [name] : path.split(delimiter).map((dir) => join(dir, name));
  return candidates.filter(isAbsolute).find(isExecutable);
}
