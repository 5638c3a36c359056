import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Screen } from '../../terminal/screen.js';
import { readScreen } from './screen.js';
import { judge, LAG_MS, REPAINT_MS, type Signals } from './state.js';

const capturesAt = (size: string): Record<string, Screen> =>
  JSON.parse(readFileSync(new URL(`captures/${size}.json`, import.meta.url), 'utf8'));

const NOW = 1_000_000;
const verdict = (screen: Screen, signals: Partial<Signals> = {}) =>
  judge({
    reading: readScreen(screen),
    phase: 'open',
    loadedAt: 0,
    changedAt: 0,
    calls: [],
    asked: 1,
    ready: true,
    now: NOW,
    ...signals,
  });

const RUN = { id: 'run', name: 'run_shell_command', args: { command: 'touch made' }, open: true };
const questions = [
  { question: 'Which colour?', type: 'choice', options: [{ label: 'Red' }, { label: 'Blue' }] },
  { question: 'Sure?', type: 'yesno' },
];
const ASK = { id: 'ask', name: 'ask_user', args: { questions }, open: true };

describe.each(['80x24', '120x40', '200x50'])('at %s', (size) => {
  const screens = capturesAt(size);

  test('the composer is read with its draft, to the last line end', () => {
    const drafts = ['idle', 'working', 'draft', 'newline', 'shell'].map((name) => readScreen(screens[name]).draft);
    expect(drafts).toEqual(['', '', 'a draft\n  second', 'a draft\n  second\n', '!']);
    expect(verdict(screens.draft)).toMatchObject({ state: 'idle', composer: { pinned: true } });
    expect(verdict(screens.idle)).toMatchObject({ state: 'idle', composer: { pinned: false } });
    expect(verdict(screens.working).state).toBe('working');
  });

  test('an old prompt above a dialog is no composer', () => {
    for (const name of ['permission', 'question', 'menu', 'trust']) expect(readScreen(screens[name]).draft, name).toBeUndefined();
  });

  test('idle needs the title, the hook and a loaded past', () => {
    expect(verdict({ ...screens.idle, title: 'Gemini CLI (project)' }).state).toBe('unknown');
    expect(verdict(screens.idle, { phase: 'unannounced' }).state).toBe('unknown');
    for (const early of [{ phase: 'unannounced' }, { phase: 'loading' }, { loadedAt: NOW - REPAINT_MS + 1 }] as const) {
      const { state, composer } = verdict(screens.idle, { ...early, ready: false });
      expect({ state, composer }).toEqual({ state: 'starting' });
    }
  });

  test('a permission has one plain yes, and differs from an earlier one that looked the same', () => {
    const { dialog } = verdict(screens.permission, { calls: [RUN] });
    expect(dialog).toMatchObject({ kind: 'permission', text: 'run_shell_command: touch made', request: { input: RUN.args } });
    expect(dialog.options.map(({ decision }) => decision)).toEqual(['allow', undefined, 'deny']);
    const bare = verdict(screens.permission).dialog;
    expect(bare).toMatchObject({ kind: 'permission', text: expect.stringContaining('touch made') });
    expect(bare.identity).toBe(verdict(capturesAt('80x24').permission).dialog.identity);
    expect(bare.identity).not.toBe(verdict(screens.permission, { asked: 2 }).dialog.identity);
  });

  test('a box is no dialog until the title has caught up with it', () => {
    const early = verdict({ ...screens.permission, title: screens.working.title }, { changedAt: NOW });
    expect([early.state, early.dialog]).toEqual(['working', undefined]);
  });

  test('the questions come from the call, since the box shows one at a time', () => {
    const { dialog } = verdict(screens.question, { calls: [ASK] });
    expect(dialog).toMatchObject({ kind: 'question', text: 'Which colour?\nSure?' });
    expect(dialog.options.map(({ id, label }) => `${id} ${label}`)).toEqual(['1.1 Red', '1.2 Blue', '2.1 Yes', '2.2 No']);
  });

  test('trust and menus are dialogs, though the title says Ready', () => {
    const { dialog } = verdict(screens.trust, { phase: 'unannounced', ready: false });
    expect(dialog).toMatchObject({ kind: 'trust', options: [{ decision: 'allow' }, { id: '2' }, { decision: 'deny' }] });
    expect(dialog.options[1].decision).toBeUndefined();
    expect(verdict(screens.menu)).toMatchObject({ state: 'waiting', dialog: { kind: 'menu' } });
  });
});

test('the composer is read without colours, in true colour and in the minimal UI', () => {
  const screens = { ...capturesAt('120x40'), ...capturesAt('200x50') };
  for (const look of ['plain', 'truecolor', 'minimal'])
    expect(
      ['idle', 'draft'].map((name) => readScreen(screens[`${look}-${name}`]).draft),
      look,
    ).toEqual(['', 'a draft']);
});

test('a screen that no rule knows is unknown once it has lasted', () => {
  const { settings } = capturesAt('200x50');
  expect(verdict(settings, { changedAt: NOW })).toMatchObject({ state: 'working', recheckMs: LAG_MS });
  expect(verdict(settings).state).toBe('unknown');
});
