import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Screen } from '../../terminal/screen.js';
import { readScreen } from './screen.js';
import { judge, LAG_MS, type Signals } from './state.js';

const NOW = 1_000_000;
const CAPTURES = ['trust', 'idle', 'draft', 'agents', 'menu', 'working', 'approval'];
const thread = (activity: NonNullable<Signals['thread']>['activity']) => ({ thread: { id: 'thread', activity } });

describe.each(['80x24', '120x40', '200x50'].map((size, index) => ({ size, index })))('at $size', ({ index }) => {
  const screen = (name: string): Screen =>
    JSON.parse(readFileSync(new URL(`captures/${name}.json`, import.meta.url), 'utf8'))[index];
  const calm = { server: 'open', request: undefined, changedAt: 0, movingUntil: 0, ready: true, now: NOW } as const;
  const seen = (name: string, signals: Partial<Signals> = {}) =>
    judge({ ...calm, ...thread('idle'), reading: readScreen(screen(name)), ...signals });

  test('the title names the thread, and a placeholder is no draft', () => {
    expect(readScreen(screen('idle')).title).toEqual({ runState: 'Ready', thread: expect.stringMatching(/^[\da-f-]{29}$/) });
    expect(seen('idle')).toMatchObject({ state: 'idle', composer: { draft: '' } });
    expect(seen('draft')).toMatchObject({ state: 'idle', composer: { draft: 'first line\nsecond line', pinned: false } });
  });

  test('idle needs the server, the title and the composer', () => {
    expect(CAPTURES.filter((name) => seen(name).state === 'idle')).toEqual(['idle', 'draft']);
    const doubts: Partial<Signals>[] = [{ server: 'closed' }, { server: 'connecting' }, { thread: undefined }, thread('unknown')];
    for (const doubt of doubts) expect(seen('idle', doubt).state).toBe('unknown');
    expect(seen('idle', thread('active')).state).toBe('working');
    expect(seen('idle', { movingUntil: NOW + 5 })).toMatchObject({ state: 'working', recheckMs: 5 });
    expect(seen('agents').state).toBe('unknown');
  });

  test('a running turn can be steered, but not at a dialog', () => {
    expect(seen('working', thread('active'))).toMatchObject({ state: 'working', composer: { draft: '' } });
    expect(seen('approval', thread('active')).composer).toBeUndefined();
  });

  test("an approval is the server's to describe, and is never answered by keys", () => {
    const request = { id: 0, method: 'item/commandExecution/requestApproval', threadId: 'thread', params: { command: 'ls' } };
    expect(seen('approval', { ...thread('waiting'), request }).dialog).toMatchObject({ kind: 'permission', text: 'command: ls' });
    expect(seen('approval', thread('waiting')).state).toBe('unknown');
  });

  test('folder trust has a plain yes, another menu has none, and one that may be closing is not reported', () => {
    const { dialog } = seen('trust', { server: undefined, thread: undefined, ready: false });
    expect(dialog).toMatchObject({ kind: 'trust', options: [{ decision: 'allow' }, { id: '2' }] });
    expect(seen('menu').dialog).toMatchObject({ kind: 'menu', text: expect.stringMatching(/^Select Model/) });
    expect(seen('menu').dialog?.options.filter(({ decision }) => decision)).toEqual([]);
    expect(seen('menu', { changedAt: NOW })).toMatchObject({ state: 'working', recheckMs: LAG_MS });
  });
});
