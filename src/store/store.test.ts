import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatOf, openStore } from './store.js';

test('each migration runs once, and one that fails leaves the file as it was', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-store-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const path = join(dir, 'state.db');
  const [first, second] = ['CREATE TABLE t (n); INSERT INTO t VALUES (1)', 'UPDATE t SET n = n + 1'];
  openStore(path, [first]).close();
  expect(() => openStore(path, [first, second, 'nonsense'])).toThrow('syntax error');
  expect(formatOf(path, 9)).toBe(1);
  openStore(path, [first, second]).close();
  const store = openStore(path, [first, second]);
  expect(store.get('SELECT n FROM t').n).toBe(2);
  store.close();
});
