import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterChoice, chooseConversation, tailOf, withBackedTail, withOpened } from './lineage.js';

const link = (id, backed = true, forkOf?) => ({ id, backed, began: true, forkOf });
const created = { kind: 'resume', id: 'created' };
const chain = [link('first'), link('middle'), link('tail')];

test.each([
  ['the tail', { chain, origin: created }, 'first middle tail created', { kind: 'resume', id: 'tail' }],
  [
    'then what it was created to resume',
    { chain, origin: created },
    'first middle created',
    { kind: 'resume', id: 'created', lost: 'tail' },
  ],
  ['then its first', { chain, origin: created }, 'first middle', { kind: 'resume', id: 'first', lost: 'tail' }],
  ['then nothing', { chain }, 'middle', { kind: 'fresh', lost: 'tail' }],
  ['nothing after an unprompted fresh one', { chain: [...chain, link('new', false)] }, 'first tail', { kind: 'fresh' }],
  ['nothing that a reset retired', { chain, retired: 2 }, 'first middle', { kind: 'fresh', lost: 'tail' }],
  ['a fork again while it is unprompted', { chain: [link('f', false, 'parent')] }, 'parent', { kind: 'fork', id: 'parent' }],
  [
    "never a fork's origin",
    { chain: [link('f', true, 'parent')], origin: { kind: 'fork', id: 'parent' } },
    'parent',
    { kind: 'fresh', lost: 'f' },
  ],
])('a relaunch opens %s', (_name, lineage, onDisk, choice) => {
  expect(chooseConversation({ retired: 0, ...lineage }, (id) => onDisk.split(' ').includes(id))).toEqual(choice);
});

test('over any history, a relaunch stays in its conversation or says that it lost it, and opens none from before a reset', () => {
  const step = fc.constantFrom('prompt', 'clear', 'lose', 'relaunch', 'relaunch', 'reset');
  const property = fc.property(fc.boolean(), fc.array(step, { maxLength: 25, size: 'max' }), (forked, steps) => {
    let lineage = { chain: [], retired: 0, origin: forked ? { kind: 'fork', id: 'parent' } : undefined };
    const [disk, forbidden, prompted] = [new Set(['parent']), new Set(['parent']), new Set()];
    for (const [n, next] of ['relaunch', ...steps].entries()) {
      const current = tailOf(lineage)?.id;
      if (next === 'prompt') {
        for (const set of [disk, prompted]) set.add(current);
        lineage = withBackedTail(lineage);
      } else if (next === 'lose') disk.delete(current);
      else if (next === 'clear') lineage = withOpened(lineage, { id: `c${n}`, began: true });
      else {
        if (next === 'reset') for (const { id } of lineage.chain) forbidden.add(id);
        const choice = next === 'reset' ? { kind: 'fresh' } : chooseConversation(lineage, (id) => disk.has(id));
        if (next === 'relaunch' && prompted.has(current)) expect(disk.has(current) ? choice.id : choice.lost).toBe(current);
        if (choice.kind === 'resume') expect(disk.has(choice.id) && !forbidden.has(choice.id)).toBe(true);
        const resumed = choice.kind === 'resume';
        lineage = withOpened(afterChoice(lineage, choice), { id: resumed ? choice.id : `c${n}`, began: !resumed });
      }
    }
  });
  fc.assert(property, { numRuns: 1000 });
});
