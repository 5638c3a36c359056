import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerOf } from './dialogs.js';

const options = [
  { id: 'allow', label: 'Yes', decision: 'allow' },
  { id: 'always', label: 'Always' },
  { id: 'deny', label: 'No', decision: 'deny' },
];
const permission = { id: 'd', kind: 'permission', text: '', options, acceptsText: true };

test('a permission is granted only by a response that says that and nothing else', () => {
  const response = fc.record({
    decision: fc.constantFrom(undefined, 'allow', 'deny'),
    options: fc.subarray(['allow', 'always', 'deny', 'other']),
    texts: fc.subarray(['yes', 'allow']),
  });
  const grants = (given) => {
    try {
      return ['allow', 'always'].includes(answerOf(permission, given).option.id);
    } catch (error) {
      expect(error.code).toBe('invalid-answer');
      return false;
    }
  };
  const property = fc.property(response, (given) => {
    const words = [given.decision ?? [], given.options].flat().join();
    expect(grants(given)).toBe(['allow', 'always'].includes(words) && !given.texts.length);
  });
  fc.assert(property, { numRuns: 1000 });
});

test('texts go to the questions that have no option, in order', () => {
  const questions = [false, true].map((multiSelect, n) => ({
    text: `q${n}`,
    multiSelect,
    options: ['1', '2'].map((id) => ({ id: `${n + 1}.${id}`, label: id })),
  }));
  const dialog = { ...permission, questions, options: questions.flatMap((question) => question.options) };
  expect(answerOf(dialog, { options: ['2.1'], texts: ['a', 'b'] }).replies).toMatchObject([
    { text: 'a' },
    { chosen: [{ id: '2.1' }], text: 'b' },
  ]);
  expect(() => answerOf(dialog, { options: ['1.1', '1.2', '2.1'] })).toThrow('takes one option');
  expect(() => answerOf(dialog, { texts: ['a', 'b', 'c'] })).toThrow('more answers');
});
