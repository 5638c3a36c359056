// Walking a tool's store without letting one bad file or folder stop the rest.

import { join } from 'node:path';
import type { Walk } from './archive.js';
import { listDir, statOf } from './files.js';

export function createWalk(on: { folder?(dir: string): void; problem?(path: string, error: unknown): void } = {}): Walk {
  const attempt: Walk['attempt'] = (path, read) => {
    try {
      return read();
    } catch (error) {
      on.problem?.(path, error);
      return undefined;
    }
  };
  return {
    attempt,
    list(dir, name, quiet) {
      if (!quiet) on.folder?.(dir);
      return attempt(dir, () => listDir(dir).flatMap((entry) => (name.test(entry) ? join(dir, entry) : []))) ?? [];
    },
    file(path) {
      const stat = attempt(path, () => statOf(path));
      return stat?.isFile()
        ? { path, size: stat.size, bornAt: stat.birthtimeMs || stat.mtimeMs, modifiedAt: stat.mtimeMs }
        : undefined;
    },
  };
}
