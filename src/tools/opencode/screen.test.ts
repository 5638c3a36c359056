import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { withEvent } from './activity.js';
import { readScreen } from './screen.js';
import { judge, LAG_MS, TURN_START_MS } from './state.js';

const IDLE = { busy: [], asks: [] };
const ASK = { id: 'per_1', permission: 'bash', patterns: ['touch made'], metadata: { command: 'ls && touch made' } };
const WITHOUT_COMPOSER = ['palette', 'shell-mode', 'permission', 'question'];

describe.each(['80x24', '120x40', '200x50'])('at %s', (size) => {
  const read = (name) => readScreen(JSON.parse(readFileSync(new URL(`captures/${name}.json`, import.meta.url), 'utf8'))[size]);
  const verdict = (name, signals = {}) =>
    judge({ activity: IDLE, changedAt: 0, reading: read(name), ready: true, continues: false, now: LAG_MS, ...signals });

  test('the home screen is told from a conversation, and neither its placeholder nor a sidebar is a draft', () => {
    const composer = { draft: '', mode: expect.stringMatching(/^Build · stub-1/) };
    expect(read('home')).toEqual({ page: 'home', composer, working: false });
    expect(read('after-a-turn')).toEqual({ page: 'conversation', composer, working: false });
  });

  test('a draft is read whole, without its completions, and holds no send back', () => {
    expect(verdict('draft')).toMatchObject({ state: 'idle', composer: { draft: 'first line\nsecond line', pinned: false } });
    expect(read('completions').composer.draft).toBe('/ne');
  });

  test('idle needs both the server and the composer', () => {
    expect(verdict('after-a-turn').state).toBe('idle');
    expect(verdict('after-a-turn', { activity: undefined }).state).toBe('unknown');
    for (const name of WITHOUT_COMPOSER) expect(verdict(name).state, name).toBe('unknown');
  });

  test('either the server or the screen is enough for working', () => {
    expect(verdict('after-a-turn', { activity: { busy: ['ses_a'], asks: [] } }).state).toBe('working');
    for (const activity of [IDLE, undefined]) expect(verdict('working', { activity }).state).toBe('working');
  });

  test('a stored prompt is work before the server says so, but not for ever', () => {
    expect(verdict('after-a-turn', { promptedAt: 1 }).state).toBe('working');
    expect(verdict('after-a-turn', { promptedAt: 1, now: 1 + TURN_START_MS }).state).toBe('idle');
  });

  test('an open request is a dialog with the whole command, and hides the composer even before it is drawn', () => {
    for (const name of ['permission', 'working']) {
      const { state, dialog, composer } = verdict(name, { activity: { busy: ['ses_a'], asks: [ASK] } });
      expect([state, dialog.text, composer]).toEqual(['waiting', 'bash: ls && touch made', undefined]);
    }
  });

  test('a dialog that has just closed gets a moment to leave the screen', () => {
    expect(verdict('permission', { now: 1 })).toMatchObject({ state: 'working', recheckMs: LAG_MS - 1 });
  });

  test('a launch is starting until its server answers and its conversation shows', () => {
    expect(verdict('home', { ready: false, activity: undefined }).state).toBe('starting');
    expect(verdict('home', { ready: false, continues: true }).state).toBe('starting');
    expect(verdict('home', { ready: false }).state).toBe('idle');
  });
});

test('events that a snapshot already reflects can be replayed over it', () => {
  const status = (type) => ({ type: 'session.status', properties: { sessionID: 'ses_a', status: { type } } });
  const opening = [status('busy'), status('retry'), { type: 'permission.asked', properties: ASK }];
  const waiting = opening.reduce(withEvent, IDLE);
  expect(opening.reduce(withEvent, waiting)).toEqual({ busy: ['ses_a'], asks: [ASK] });
  const closing = [{ type: 'permission.replied', properties: { requestID: ASK.id } }, status('idle')];
  expect(closing.reduce(withEvent, waiting)).toEqual(IDLE);
});
