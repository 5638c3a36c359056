import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressOf, keyOf, resolveKey, resolveTarget } from './keys.js';

test.each([
  ['scratch', 'ops', { key: 'agent:ops:scratch' }],
  ['global', 'ops', { key: 'global', agentId: 'ops' }],
  ['agent:ops:global', 'reviewer', { key: 'global', agentId: 'ops' }],
  ['agent:ops:main', undefined, { key: 'agent:ops:main' }],
  ['agent:ops:main', 'reviewer', { key: 'agent:ops:main' }],
  ['scratch', undefined, { key: 'scratch' }],
  ['global', '', { key: 'global' }],
  [' AGENT:Ops:GLOBAL ', undefined, { key: 'global', agentId: 'ops' }],
  ['Cafe\u0301@build', 'OPS', { key: 'agent:ops:Café', host: 'build' }],
  ['agent:ops:a:b', undefined, { key: 'agent:ops:a:b' }],
])('%j with %j selected is %j', (typed, selected, target) => {
  expect(resolveKey(typed, selected)).toEqual(target);
});

test.each([
  '',
  ' ',
  '@host',
  'a@',
  'a@b@c',
  'agent:',
  'agent:ops',
  'agent::x',
  'agent:ops:',
  'agent:o p:x',
  'a\nb',
  'x'.repeat(129),
])('%j is no key', (typed) => expect(() => resolveKey(typed)).toThrow(expect.objectContaining({ code: 'invalid-key' })));

const piece = fc.constantFrom('agent', 'AGENT', ':', ':', ' ', 'global', 'ops', 'main', '名', 'e\u0301', '@', 'İ', 'x');
const typedKey = fc.array(piece, { minLength: 1, maxLength: 7 }).map((pieces) => pieces.join(''));
const selection = fc.constantFrom(undefined, 'ops', 'Main');

function targetOf(typed, selected) {
  try {
    return resolveTarget(resolveKey(typed, selected));
  } catch (error) {
    expect(error.code).toBe('invalid-key');
    fc.pre(false);
  }
}

test('whatever is printed for a session leads back to it, under any selection', () => {
  const property = fc.property(typedKey, selection, selection, (typed, selected, later) => {
    const target = targetOf(typed, selected);
    expect(resolveTarget(resolveKey(addressOf(target.key, target.host), later))).toEqual(target);
    expect(resolveTarget({ key: keyOf(target.key), agentId: target.key.agentId }).key).toEqual(target.key);
  });
  fc.assert(property, { numRuns: 2000 });
});

test('a request that names two agents or two hosts is refused', () => {
  for (const target of [
    { key: 'agent:ops:x', agentId: 'main' },
    { key: 'x@one', host: 'two' },
  ]) {
    expect(() => resolveTarget(target)).toThrow(expect.objectContaining({ code: 'key-conflict' }));
  }
});
