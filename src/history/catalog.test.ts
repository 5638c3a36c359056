import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Catalog } from './catalog.js';

function newPath() {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-catalog-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return join(dir, 'history.db');
}

/** Returns the source's id. */
function add(catalog, name, text) {
  const source = { path: `/${name}`, conversationId: `${name}`, size: 1, modifiedAt: 1, bornAt: 1, grows: true };
  catalog.begin();
  const indexed = catalog.entryFor('t', '/', source);
  catalog.add(indexed, source, { facts: [{ kind: 'prompt', at: 1, text }], cursor: { position: 1 }, skipped: 0 }, null);
  return indexed.id;
}

test('a scrub leaves no old copy of a passage that moved as its neighbours grew', () => {
  const path = newPath();
  const catalog = new Catalog(path);
  const doomed = new Set<number>();
  for (let turn = 0; turn < 2000; turn++) {
    const name = (turn * 37) % 101;
    const id = add(catalog, name, `${name % 2 ? 'secretword' : 'kept'} ${'-'.repeat((turn * turn) % 997)}`);
    if (name % 2) doomed.add(id);
  }
  catalog.remove([...doomed]);
  catalog.scrub();
  catalog.store.close();
  expect(['secretword', 'kept'].map((word) => readFileSync(path).includes(word))).toEqual([false, true]);
});

test('a scrub leaves nothing of a batch that was cut off', () => {
  const path = newPath();
  const first = new Catalog(path);
  const old = add(first, 'old', '-'.repeat(500_000));
  first.commit();
  first.begin();
  first.remove([old]);
  first.commit();
  // A batch that outgrows the cache is written to the free pages before its commit.
  first.store.run('PRAGMA cache_size = 10');
  for (let turn = 0; turn < 50; turn++) add(first, 'new', `secretword ${'-'.repeat(10_000)}`);
  first.store.close();
  const second = new Catalog(path);
  second.scrub();
  second.store.close();
  expect(readFileSync(path).includes('secretword')).toBe(false);
});
