import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Status } from './mailbox.js';
import { readScreen } from './screen.js';
import { judge, LAG_MS } from './state.js';

const IDLE: Status = { pid: 1, shown: true, turn: false, agents: false, permissions: [], forms: [] };
const BUSY = { ...IDLE, turn: true };
const asking = (...ids) => ({ ...BUSY, permissions: ids.map((requestId) => ({ requestId, request: { kind: 'commands' } })) });
const SIZES = ['80x24', '120x40', '200x50'];
const NOW = 1_000_000;

const capturesAt = (size) => JSON.parse(readFileSync(new URL(`captures/${size}.json`, import.meta.url), 'utf8'));
const verdictOn = (screen, status, more = {}) =>
  judge({ status, reading: readScreen(screen), changedAt: 0, ready: true, now: NOW, ...more });

describe.each(SIZES)('at %s', (size) => {
  const screens = capturesAt(size);
  const see = (name, status, more = {}) => verdictOn(screens[name], status, more);

  test('the composer is read with its draft, and nothing else is taken for it', () => {
    const drafts = Object.entries(screens).flatMap(([name, screen]) => {
      const { composer } = readScreen(screen as never);
      return composer ? [[name, composer.draft]] : [];
    });
    expect(Object.fromEntries(drafts)).toEqual({
      ...{ idle: '', working: '', sidebar: '', draft: 'a draft\nof two rows' },
      ...{ command: expect.stringMatching(/^\/new \[/), shell: expect.stringMatching(/^!/) },
    });
  });

  test('idle needs both the extension and the composer', () => {
    expect(see('draft', IDLE)).toMatchObject({ state: 'idle', composer: { pinned: false } });
    expect(see('idle', BUSY).state).toBe('working');
    expect(see('idle', { ...IDLE, agents: true }).state).toBe('working');
    expect(see('idle', undefined).state).toBe('unknown');
    expect(see('idle', { ...IDLE, shown: false }).state).toBe('unknown');
    expect(see('idle', undefined, { ready: false })).toEqual({ state: 'starting', evidence: expect.any(Array) });
    expect(see('question', IDLE).state).toBe('unknown');
  });

  test('only a plain "Yes" allows', () => {
    const dialogs = [
      see('trust', undefined, { ready: false }),
      see('permission', asking('r')),
      see('sidebar-permission', asking('r')),
    ];
    expect(dialogs.map(({ dialog }) => dialog.kind)).toEqual(['trust', 'permission', 'permission']);
    for (const { dialog } of dialogs)
      expect(dialog.options.map(({ decision }) => decision)).toEqual(['allow', undefined, 'deny']);
    expect(dialogs[2].dialog.text).toBe('Scripted\ntouch made\nDo you want to run this command?');
  });

  test('a command taller than the pane is still a permission dialog', () => {
    expect(see('long-permission', asking('r')).dialog).toMatchObject({ kind: 'permission', request: { tool: 'commands' } });
  });

  test('a dialog names its request only when there is no other', () => {
    expect(see('permission', asking('r', 's')).dialog.request).toBeUndefined();
  });

  test('a dialog that the extension has not reported is given a moment, and is then a menu or unknown', () => {
    expect(see('permission', BUSY, { changedAt: NOW })).toMatchObject({ state: 'working', recheckMs: LAG_MS });
    expect(see('permission', BUSY).dialog.kind).toBe('menu');
    expect(see('question', BUSY).state).toBe('unknown');
    expect(see('question', { ...BUSY, forms: [{ requestId: 'f', message: 'Which?' }] }).dialog.kind).toBe('question');
  });

  test('a list with a search field is a menu that can only be closed', () => {
    expect(see('picker', IDLE)).toMatchObject({ state: 'waiting', dialog: { kind: 'menu', options: [] } });
  });
});

test('a dialog is the same at every size, and another for the next request', () => {
  const identity = (size, id) => verdictOn(capturesAt(size).permission, asking(id)).dialog.identity;
  expect(new Set(SIZES.map((size) => identity(size, 'r'))).size).toBe(1);
  expect(identity(SIZES[0], 's')).not.toBe(identity(SIZES[0], 'r'));
});
