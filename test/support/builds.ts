// Copies of this build with something changed.
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { VERSION } from '../../src/protocol/version.js';

/** Returns its program. Each change is a text or pattern, which must occur, and its replacement. */
export function patchedBuild(copy, ...changes) {
  for (const part of ['dist', 'package.json']) cpSync(part, join(copy, part), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const files = readdirSync(join(copy, 'dist'), { recursive: true }).filter((name) => name.endsWith('.js'));
  for (const [from, to] of changes) {
    const changed = [];
    for (const name of files) {
      const code = readFileSync(join(copy, 'dist', name), 'utf8');
      const patched = code.replace(from, to);
      if (patched === code) continue;
      writeFileSync(join(copy, 'dist', name), patched);
      changed.push(name);
    }
    expect(changed, `${from}`).not.toEqual([]);
  }
  return join(copy, 'dist/signalbox.js');
}

/** A real daemon of this build, with a lower version and without `history.delete`. */
export function startOlder(box, folder) {
  const older = patchedBuild(
    folder,
    [/"history.delete"(?=: \S+ \S*method)/, '"history.other"'],
    [`version: "${VERSION}"`, 'version: "0.0.1"'],
  );
  expect(spawnSync(process.execPath, [older, 'daemon', 'start'], { env: box.env }).status).toBe(0);
}
