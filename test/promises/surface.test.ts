import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { commandPlaces, currentSurface, openWords } from '../../scripts/surface/current.js';
import { breaks, placesOf } from '../../scripts/surface/shapes.js';

const recorded = () => JSON.parse(readFileSync('test/promises/surface.json', 'utf8'));

test('all that the recorded surface promises still holds', () => {
  expect(breaks(recorded(), currentSurface())).toEqual([]);
});

const [text, maybe] = [z.string(), z.string().optional()];
const tagged = (...tags) => z.union(tags.map((tag) => z.object({ type: z.literal(tag), text })));

test.each([
  // The change, the fields before and after it, and whether it breaks parameters and results.
  ['a field goes', { a: maybe }, {}, true, true],
  ['a nested field goes', { a: z.array(z.object({ b: text }).nullable()) }, { a: z.array(z.object({}).nullable()) }, true, true],
  ['a field changes its type', { a: text }, { a: z.number() }, true, true],
  ['a required field is added', {}, { a: text }, true, true],
  ['an optional field is added', {}, { a: z.object({ b: text }).optional() }, false, false],
  ['a field with a default is added', {}, { a: text.default('') }, false, false],
  ['a field becomes required', { a: maybe }, { a: text }, true, true],
  ['a field becomes optional', { a: text }, { a: maybe }, false, true],
  ['a field may be null', { a: text }, { a: text.nullable() }, false, true],
  ['a closed set gains a word', { a: z.enum(['x']) }, { a: z.enum(['x', 'y']) }, false, true],
  ['a closed set loses a word', { a: z.enum(['x', 'y']) }, { a: z.enum(['x']) }, true, false],
  ['a limit falls', { a: text.max(9) }, { a: text.max(8) }, true, false],
  ['a limit rises', { a: text.max(8) }, { a: text.max(9) }, false, true],
  ['a pattern is added', { a: text }, { a: text.regex(/x/) }, true, false],
  ['a default changes', { a: text.default('x') }, { a: text.default('y') }, true, false],
  ['a union gains a kind', { a: tagged('x', 'y') }, { a: tagged('w', 'x', 'y') }, false, false],
  ['a union loses a kind', { a: tagged('w', 'x', 'y') }, { a: tagged('x', 'y') }, true, true],
])('a break is told from an addition when %s', (_, before, after, ...expected) => {
  const on = (side, fields) => ({ takes: {}, gives: {}, [side]: placesOf('m', z.object(fields)) });
  expect(['takes', 'gives'].map((side) => breaks(on(side, before), on(side, after)).length > 0)).toEqual(expected);
});

test.each([
  ['go <name> [more...]', ['-y, --yes', '--by <day|week|year>', '--new'], []],
  ['go <key> <text>', ['-y, --yes', '--by <day|week>'], ['2 is new']],
  ['go <key>', ['--yes', '--by <day|year>'], ['-y is gone', '--by was']],
  ['go <key>', ['-y, --yes <why>', '--by <day|week>'], ['-y was', '--yes was']],
  ['run <key>', [], ['command go is gone']],
])('a command may gain flags and optional arguments, and lose none: %s %j', (usage, flags, expected) => {
  const of = (usage, flags) => ({ takes: commandPlaces({ usage, options: flags.map((flag) => [flag]) }), gives: {} });
  const found = breaks(of('go <key>', ['-y, --yes', '--by <day|week>']), of(usage, flags));
  expect(found).toEqual(expected.map((part) => expect.stringContaining(part)));
});

test('a word of an open set is held under its field, through the names of types', () => {
  const source = `type A = 'x' | B; type B =\n | 'y-z'; const reason = oneOf<A>(); z.object({ status: oneOf<'x'>() })`;
  expect(openWords(source)).toEqual(['reason > x', 'reason > y-z', 'status > x']);
  expect(() => openWords('status: oneOf<Elsewhere>()')).toThrow('Elsewhere');
  expect(() => openWords(`z.array(oneOf<'x'>())`)).toThrow('no field');
});

test('the script records an addition, and refuses to record a break', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-surface-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const record = (surface) => {
    const path = join(dir, 'surface.json');
    writeFileSync(path, JSON.stringify(surface));
    const { status, stderr } = spawnSync(process.execPath, ['--import=tsx', 'scripts/surface/record.ts', path], {
      encoding: 'utf8',
    });
    return { status, stderr, left: JSON.parse(readFileSync(path, 'utf8')) };
  };
  expect(record({ takes: {}, gives: {} })).toMatchObject({ status: 0, left: currentSurface() });
  const promised = { takes: {}, gives: { 'exit dialog': { values: [50] } } };
  expect(record(promised)).toEqual({ status: 1, stderr: expect.stringContaining('exit dialog was'), left: promised });
});
