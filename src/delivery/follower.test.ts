import { expect, onTestFinished, test, vi } from 'vitest';
import { Follower } from './follower.js';
import { screenMark } from './marks.js';

test('a tool that wakes and draws a paste gets time to act on its Enter, before more is pasted', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const session = {
    ...{ screenText: 'before', view: { state: 'idle' }, record: {}, tool: {}, waiters: { wake: () => undefined } },
    isLive: () => true,
    poke: () => follower.review(),
  };
  const ledger = { promptOf: () => ({ text: 'first' }), record: (send, change) => ({ ...send, ...change }) };
  const follower = new Follower(session, ledger, (error) => expect.fail(error));
  follower.follow({
    id: 'a',
    state: 'delivering',
    attempt: { launchId: 'l', at: Date.now(), mark: {}, screen: screenMark(session) },
  });
  follower.review();
  vi.advanceTimersByTime(60_000);
  expect([follower.busy, follower.stalled]).toEqual([false, true]);

  Object.assign(session, { screenText: 'bef\nore', screenSize: '3x2' });
  follower.review();
  vi.advanceTimersByTime(60_000);
  expect(follower.stalled, 'after a resize').toBe(true);

  session.screenText = '> first';
  follower.review();
  expect(follower.stalled).toBe(true);
  vi.runAllTimers();
  expect(follower.stalled).toBe(false);
});
