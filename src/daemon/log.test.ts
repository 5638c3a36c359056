import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openLog } from './log.js';

test('the log stays within two files of its limit, across restarts, and keeps the newest lines', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-log-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (let n = 0; n < 500; n++) openLog(join(dir, 'log'), 1000)('event', { n });
  expect(readdirSync(dir).map((name) => statSync(join(dir, name)).size <= 1000)).toEqual([true, true]);
  expect(readFileSync(join(dir, 'log'), 'utf8')).toMatch(/"n":499}\n$/);
});
