import { expect, test } from 'vitest';
import { dialogOf, resultOf } from './forms.js';

test('each answer has the type and the value that its field asks for', () => {
  const properties = { sure: { type: 'boolean' }, size: { oneOf: [{ const: 'l', title: 'Large' }] }, count: { type: 'integer' } };
  const form = { requestId: 'r', message: 'Order', requestedSchema: { properties } };
  const [sure, size] = dialogOf(form).questions;
  const answer = (text) =>
    resultOf(form, { kind: 'replies', replies: [{ chosen: [sure.options[1]] }, { chosen: size.options }, { chosen: [], text }] });
  expect(answer('3')).toEqual({ action: 'accept', content: { sure: false, size: 'l', count: 3 } });
  expect(() => answer('3.5')).toThrow('takes an integer');
  expect(resultOf(form, { kind: 'dismiss' })).toEqual({ action: 'decline' });
});
