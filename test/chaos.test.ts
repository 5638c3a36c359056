// A short chaos run, and the proof that its judge can fail.
import { describe, expect, test } from 'vitest';
import { judge } from '../chaos/judge.js';
import { planRound } from '../chaos/plan.js';
import { playRound } from '../chaos/round.js';
import { networkIsOurs } from '../sandbox/machines.js';
import { openBox } from './support/box.js';
import { patchedBuild } from './support/builds.js';

const seed = Number(process.env.SEED ?? 7420);
const KINDS = ['daemon', 'link', 'tool', 'tmux', 'disk', 'draft', 'copy-mode', 'dialog'];

describe.skipIf(!networkIsOurs())('on the real Claude Code', () => {
  test('no promise is broken under every kind of fault', async () => {
    const round = planRound(seed, 1, { sends: 48, faults: KINDS.length, sessions: 2 });
    const faults = round.faults.map((fault, n) => ({ ...fault, kind: KINDS[n] }));
    const { record, evidence } = await playRound('claude', { ...round, faults });
    expect(judge(record), evidence.slice(-6000)).toEqual([]);
    expect(record.arrivals.length).toBeGreaterThan(24);
  });

  test('a build that tries any send again under its id, and not only a `not-sent` one, is caught', async () => {
    const program = patchedBuild((await openBox([])).root, [/=== "not-sent" && !(?=WITHDRAWALS)/, '&& !']);
    const round = planRound(seed, 0, { sends: 2, faults: 0, sessions: 1 });
    for (const planned of round.clients.flatMap(({ sends }) => sends)) planned.twice = true;
    const { record } = await playRound('claude', round, program);
    expect(judge(record)).toContainEqual(expect.stringMatching(/^twice/));
  });
});

const sent = { state: 'sent', turn: { state: 'completed' } };
const sound = () => ({
  mild: false,
  sends: ['a0', 'b0', 'a1', 'a2'].map((id) => ({ id, text: id, session: Number(id[0] === 'b'), lane: id[0], receipt: sent })),
  arrivals: [['a0'], ['b0'], ['a0', 'a1'], ['a0', 'a1', 'a2']].map((all) => ({ prompt: all.at(-1), history: all.slice(0, -1) })),
  recorded: new Set(['a0', 'b0', 'a1', 'a2']),
  incidents: [],
});
const lastIs = (receipt) => (record) => Object.assign(record.sends[3], { receipt });

test.each([
  ['twice', ({ arrivals }) => arrivals.push(arrivals[3])],
  ['merged, altered', ({ arrivals }) => arrivals.push({ prompt: 'draft a2', history: [] })],
  ['out of order', ({ arrivals }) => arrivals.reverse()],
  ['wrong conversation', ({ arrivals }) => arrivals[3].history.push('b0')],
  ['wrong conversation', ({ arrivals }) => arrivals[3].history.splice(0)],
  ['draft, in a history', ({ arrivals }) => arrivals[3].history.push('zzxzz')],
  ['twice or out of order, in a history', ({ arrivals }) => arrivals[3].history.push('a1')],
  [
    'not-sent, and in a history',
    (record) => Object.assign(record.sends[2], { receipt: { state: 'not-sent' } }) && record.arrivals.splice(2, 1),
  ],
  ['receipt lost', lastIs(undefined)],
  ['not-sent, and arrived', lastIs({ state: 'not-sent' })],
  ['still queued', lastIs({ state: 'queued' })],
  ['sent, and not recorded', ({ recorded }) => recorded.delete('a1')],
  ['sent, never seen', ({ arrivals }) => arrivals.pop()],
  ['indeterminate though only', (record) => lastIs({ state: 'indeterminate' })(Object.assign(record, { mild: true }))],
])('the judge finds: %s', (finding, spoil) => {
  const record = sound();
  expect(judge(record)).toEqual([]);
  spoil(record);
  expect(judge(record).join()).toContain(finding);
});
