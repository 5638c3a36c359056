// The web app's pure decisions.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { linesOf } from './automation/patch.js';
import { isStep, loose, rowsOf } from './session/rows.js';
import { hrefOf, parseRoute } from './state/routes.js';
import { grouped, withChange } from './state/world.js';
import { en } from './text/en.js';
import { LANGUAGES, loadWords } from './text/words.js';

test('any name and any query survive the address bar', () => {
  const text = fc
    .string({ unit: fc.oneof(fc.constantFrom(...'/?#%&=+@: '), fc.string({ unit: 'grapheme', maxLength: 1 })) })
    .filter(Boolean);
  fc.assert(
    fc.property(text, text, (subject, q) => {
      const route = { page: 'session', subject, tab: 'terminal', query: { q } };
      expect(parseRoute(new URL(hrefOf(route), 'https://box.example/a/').hash)).toEqual(route);
    }),
  );
  expect(parseRoute('#/session/%E0%A4')).toMatchObject({ subject: '%E0%A4' });
});

test('rows hold every message once and in order, and only calls share one', () => {
  const kinds = fc.array(fc.constantFrom('prompt', 'reply', 'call', 'call', 'result', 'result', 'note'), {
    maxLength: 300,
    size: 'max',
  });
  fc.assert(
    fc.property(kinds, fc.nat(500), (list, first) => {
      const messages = list.map((kind, index) => ({ kind, text: first + index }));
      const rows = rowsOf(messages, first);
      expect(rows.flatMap((row) => row.messages)).toEqual(messages);
      expect(
        rows.every((row) => row.place === row.messages[0].text && (row.messages.length === 1 || row.messages.every(isStep))),
      ).toBe(true);
    }),
  );
});

test('a receipt shows by itself until its prompt does, and a mishap until the next prompt', () => {
  const receipt = (id, state, rest = {}) => ({ id, state, createdAt: id, updatedAt: '6', conversationId: 'c', ...rest });
  const receipts = [
    ...[receipt('read', 'sent', { promptAt: '5' }), receipt('unread', 'sent', { promptAt: '6' })],
    ...[
      receipt('before a reset', 'sent', { promptAt: '6', conversationId: 'b' }),
      receipt('queued', 'queued', { updatedAt: '1' }),
    ],
    ...[receipt('old', 'not-sent', { updatedAt: '4' }), receipt('cancelled', 'not-sent', { reason: 'cancelled' })],
    receipt('doubt', 'indeterminate'),
  ];
  expect(loose(receipts, [{ kind: 'prompt', at: '5' }], 'c', true).map(({ id }) => id)).toEqual(['doubt', 'queued', 'unread']);
});

test('the longest wait comes first, and a machine that is paired twice keeps both its rows apart', () => {
  const session = (id, host, state, stateSince) => ({ id, host, state, stateSince, address: `agent:main:${id}@${host}` });
  const sessions = [session('a', 'x', 'idle', '9'), session('b', 'x', 'waiting', '5'), session('b', 'y', 'waiting', '2')];
  const world = sessions.reduce((old, one) => withChange(old, { type: 'session', session: one }), { sessions: [], hosts: [] });
  expect(grouped(world.sessions).flatMap(([, members]) => members)).toEqual(sessions.toReversed());
  expect(withChange(world, { type: 'session-deleted', id: 'b', address: 'agent:main:b@y' }).sessions).toEqual(
    sessions.slice(0, 2),
  );
});

test("a patch's lines get the numbers of their own file", () => {
  const patch = 'diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -7,2 +9,2 @@\n same\n--- old\n+++ new\n\\ No newline at end of file\n';
  expect(linesOf(patch).map(({ kind, number }) => `${kind} ${number ?? ''}`)).toEqual([
    'hunk ',
    'same 9',
    'removed 8',
    'added 10',
    'hunk ',
  ]);
});

test.for(Object.keys(LANGUAGES))('the catalogue for %s has the blanks and commands of the English one', async (code) => {
  const marks = (catalogue) =>
    Object.entries(catalogue).map(([key, text]) => [
      key,
      text
        .replace(/"[^"]*"/, '')
        .match(/\{\w+\}|`[^`]*`/g)
        ?.sort(),
    ]);
  expect(marks((await LANGUAGES[code].load()).default)).toEqual(marks(en));
});

test('the first language that we have is taken, and text in a blank stays as it is', async () => {
  const { locale, t } = await loadWords(['', 'de-DE', 'pt-BR', 'en']);
  expect([locale, t('delete.checking', { host: '$& {host}' })]).toEqual(['pt-BR', 'Verificando $& {host}…']);
});
