import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION } from '../src/protocol/version.js';
import { openBox } from './support/box.js';

const cachesOf = (box) => ['signalbox', 'daemon'].map((name) => join(box.paths().dir, `${name}.code-cache`));
const restart = (box) => box.ok('daemon', 'stop').then(() => box.ok('daemon', 'start'));

test('the code caches are written once, and then used', async () => {
  const box = await openBox([]);
  await box.ok('daemon', 'start');
  const written = () => cachesOf(box).map((file) => statSync(file).mtimeMs);
  const first = written();
  await restart(box);
  expect(written()).toEqual(first);
});

test.for([
  ['emptied', () => Buffer.alloc(0)],
  ['cut short', (bytes) => bytes.subarray(0, 5000)],
  ['overwritten in the middle', (bytes) => bytes.fill(0xff, 100, 50_000)],
])('a code cache that was %s is replaced', async ([, damage]: [string, (bytes: Buffer) => Buffer]) => {
  const box = await openBox([]);
  await box.ok('daemon', 'start');
  const damaged = cachesOf(box).map((file) => [file, damage(readFileSync(file))] as const);
  for (const [file, bytes] of damaged) writeFileSync(file, bytes);
  await restart(box);
  for (const [file, bytes] of damaged) expect(readFileSync(file).equals(bytes)).toBe(false);
});

test('another build of the same length does not run the cached code', async () => {
  const box = await openBox([]);
  await box.ok('daemon', 'start');
  for (const part of ['dist/signalbox.js', 'dist/code/signalbox.js', 'package.json']) cpSync(part, join(box.root, part));
  const [code, other] = [join(box.root, 'dist/code/signalbox.js'), VERSION.replace(/\d/g, '9')];
  writeFileSync(code, readFileSync(code, 'utf8').replace(`version: "${VERSION}"`, `version: "${other}"`));
  const { stdout } = spawnSync(process.execPath, [join(box.root, 'dist/signalbox.js'), '--version'], { env: box.env });
  expect(stdout.toString().trim()).toBe(other);
});

test('a command that needs no home makes none for its cache', async () => {
  const box = await openBox([]);
  expect((await box.run(['--version'])).stdout.trim()).toBe(VERSION);
  expect(existsSync(box.paths().dir)).toBe(false);
});
