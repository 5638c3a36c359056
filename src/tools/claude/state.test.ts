import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { unstyled } from '../../terminal/screen.js';
import { readScreen } from './screen.js';
import { judge } from './state.js';

describe.each(['80x24', '120x40', '200x50'])('at %s', (size) => {
  function verdict(capture, status?, waitingFor?) {
    const { styled, cursor } = JSON.parse(readFileSync(new URL(`captures/${capture}.json`, import.meta.url), 'utf8'))[size];
    const reading = readScreen({ lines: styled.map(unstyled), styled, cursor });
    const registration = status && { pid: 1, status, waitingFor, statusUpdatedAt: 0 };
    return judge({ registration, reading, askClosedAt: 0, ready: capture !== 'trust', now: 60_000 });
  }

  test.each(['empty', 'after-a-turn'])('%s is idle with no draft, whatever the conversation imitates', (capture) => {
    expect(verdict(capture, 'idle')).toMatchObject({ state: 'idle', composer: { draft: '', pinned: false } });
    expect(verdict(capture, 'busy').state).toBe('working');
  });

  test('a draft is read whole, and one for the shell is pinned', () => {
    const { draft, pinned } = verdict('draft', 'idle').composer;
    expect([draft.replace(/\s+/g, ' '), pinned]).toEqual([expect.stringMatching(/^my draft, .* three panes$/), false]);
    expect(verdict('shell-draft', 'idle').composer).toMatchObject({ draft: '!ls', pinned: true });
  });

  test('neither the registry nor the screen makes it idle alone', () => {
    const doubtful = [
      verdict('empty'),
      verdict('empty', 'a new status'),
      verdict('transcript-view', 'idle'),
      verdict('permission', 'idle'),
    ];
    expect(doubtful.map(({ state }) => state)).toEqual(Array(4).fill('unknown'));
  });

  test('a dialog without a hook is read from the screen, and only its plain yes allows', () => {
    const { kind, text, options } = verdict('permission', 'waiting', 'permission prompt').dialog;
    expect([kind, text]).toEqual(['permission', expect.stringContaining('touch made')]);
    expect(options.map(({ decision }) => decision)).toEqual(['allow', undefined, undefined, 'deny']);
    expect(verdict('trust').dialog).toMatchObject({ kind: 'trust', options: [{ decision: 'deny' }, { decision: 'allow' }] });
  });
});
