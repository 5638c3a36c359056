import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Calls } from './calls.js';
import { Catalog } from './catalog.js';

test('each call counts once, at its highest, when the hints outgrow their table and when they are made again', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-calls-'));
  const { store } = new Catalog(join(dir, 'history.db'));
  onTestFinished(() => {
    store.close();
    rmSync(dir, { recursive: true });
  });
  const [pages, perPage] = [220, 1000];
  const pageOf = (page, output) =>
    Array.from({ length: perPage }, (_, n) => ({
      ...{ kind: 'usage', at: 1, id: `call ${page} ${n}`, model: 'm' },
      ...{ input: 0, output, cacheWrite: 0, cacheRead: 0 },
    }));
  store.transaction(() => {
    const first = new Calls(store);
    for (let page = 0; page < pages; page++) first.count({ id: 1, tool: 't' }, pageOf(page, 2), 0);
    for (const calls of [first, new Calls(store)]) {
      calls.count({ id: 2, tool: 't' }, [...pageOf(0, 9), ...pageOf(pages - 1, 9)], 0);
      for (const output of [5, 1, 3]) calls.count({ id: 1, tool: 't' }, pageOf(7, output), 0);
      calls.count({ id: 3, tool: 'another' }, pageOf(0, 1), 0);
    }
  });
  expect(store.all('SELECT source, output FROM usage').map(Object.values)).toEqual([
    [1, (2 * pages + 3) * perPage],
    [3, perPage],
  ]);
});
