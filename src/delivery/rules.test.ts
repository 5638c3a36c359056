import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextLastSend } from './rules.js';
import { advance } from './trail.js';

test('lastSend follows the order of grants, in whatever order requests arrive and finish', () => {
  const schedule = fc.array(fc.boolean(), { minLength: 1, maxLength: 6 }).chain((granted) => {
    const steps = granted.flatMap((isGranted, n) => (isGranted ? [n, n, n] : [n, n]));
    return fc.record({ granted: fc.constant(granted), steps: fc.shuffledSubarray(steps, { minLength: steps.length }) });
  });
  const property = fc.property(schedule, ({ granted, steps }) => {
    const requests = granted.map(() => ({}));
    let [slot, grants, expected] = [{ value: null, grant: 0 }, 0, undefined];
    // Each request arrives, is granted the lock unless it is to be refused, and finishes.
    for (const [time, n] of steps.entries()) {
      const request = requests[n];
      if (request.arrivedAt === undefined) Object.assign(request, { arrivedAt: time, standing: { arrivedAfter: grants } });
      else if (granted[n] && request.grantedAt === undefined)
        Object.assign(request, { grantedAt: time, standing: { grant: ++grants } });
      else {
        const outranked = requests.some((other) => other.finished && other.grantedAt > (request.grantedAt ?? request.arrivedAt));
        if (!outranked) expected = `${n}`;
        request.finished = true;
        slot = nextLastSend(slot, { id: `${n}` }, request.standing);
        expect(slot.value.id).toBe(expected);
      }
    }
  });
  fc.assert(property, { numRuns: 2000 });
});

const prompt = (text, via?) => ({ kind: 'prompt', text, via });
const reply = (text) => ({ kind: 'reply', text });
const end = (outcome) => ({ kind: 'end', outcome });

test.each([
  ["another prompt's turn proves nothing", [prompt('other'), reply('x'), end('completed')], { stage: 'unproven' }],
  ['a prompt that was queued before the attempt proves nothing', [prompt('ours', 'queue')], { stage: 'unproven' }],
  [
    'the reply is the last of its own turn',
    [prompt('ours'), reply('a'), reply('b'), prompt('other'), reply('c')],
    { stage: 'over', reply: 'b' },
  ],
  ['a failure stands', [prompt('ours'), end('failed'), end('completed')], { ending: { outcome: 'failed' } }],
  ['more output takes an ending back', [prompt('ours'), end('failed'), reply('a')], { ending: undefined }],
  ['a steered prompt joins the turn', [prompt('ours'), prompt('left', 'mid-turn'), reply('a')], { stage: 'started', reply: 'a' }],
  [
    "a queued prompt does not take the running turn's end",
    [{ kind: 'queued', text: 'ours' }, reply('a'), end('completed')],
    { stage: 'accepted' },
  ],
])('in a transcript, %s', (_name, entries, trail) => {
  expect(
    entries.reduce((state, entry) => advance(state, entry, ({ text }) => text === 'ours'), { stage: 'unproven' }),
  ).toMatchObject(trail);
});
