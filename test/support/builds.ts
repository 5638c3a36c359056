import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { VERSION } from '../../src/protocol/version.js';

/** A real daemon of this build, with a lower version and without `history.delete`. */
export function startOlder(box, folder) {
  cpSync('dist', join(folder, 'dist'), { recursive: true });
  cpSync('package.json', join(folder, 'package.json'));
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  for (const file of box.find(join(folder, 'dist'), '.js')) {
    const older = readFileSync(file, 'utf8').replace(/"history.delete"(?=: \S+ \S*method)/, '"history.other"');
    writeFileSync(file, older.replace(`version: "${VERSION}"`, 'version: "0.0.1"'));
  }
  expect(spawnSync(process.execPath, [join(folder, 'dist/signalbox.js'), 'daemon', 'start'], { env: box.env }).status).toBe(0);
}
