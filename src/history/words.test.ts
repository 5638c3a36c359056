import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fold, matchExpression, parseQuery, snippetOf } from './words.js';

const db = new DatabaseSync(':memory:');
db.exec("CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'ascii')");

/** What SQLite finds is what the snippet highlights. */
function highlighted(text, query) {
  db.exec('DELETE FROM words');
  db.prepare('INSERT INTO words VALUES (?)').run(fold(text));
  const phrases = parseQuery(query);
  const found = phrases.length && phrases.every((phrase) => db.prepare('SELECT 1 FROM words(?)').get(matchExpression(phrase)));
  const { snippet, highlights } = snippetOf(text, phrases);
  return found ? highlights.map(([from, to]) => snippet.slice(from, to)) : null;
}

test.each([
  ['Le Café est prêt', 'CAFE pret', ['Café', 'prêt']],
  ['cafe\u0301 and Straße', 'café strasse', ['cafe\u0301', 'Straße']],
  ['Ελλάδα, ЁЛКА, Łódź', 'ελλαδα елка lodz', ['Ελλάδα', 'ЁЛКА', 'Łódź']],
  ['これは日本語のテストです', 'テスト', ['テスト']],
  ['请修复登录页面的错误', '登录', ['登录']],
  ['请修复登录页面的错误', '录登', null],
  ['use the ＡＰＩを呼ぶ', 'api', ['ＡＰＩ']],
  ['the connection was reset', '"connection reset"', null],
  ['a Connection\n reset here', '"connection reset"', ['Connection reset']],
  ['see src/app.ts now', 'app.ts', ['app.ts']],
  ['retrying, not entry', 'retr*', ['retrying']],
  ['this AND that', 'AND', ['AND']],
  [`${'🙂 filler '.repeat(50)}needle${'🙂'.repeat(200)}`, 'needle', ['needle']],
])('in %j, %j finds %j', (text, query, expected) => {
  expect(highlighted(text, query)).toEqual(expected);
});

test('no query is a syntax error, and a text that matches always has a whole, highlighted snippet', () => {
  const piece = fc.constantFrom(
    ...'"\'*^:-+(){}[].\\ \n\0é日🙂ﬁİ½',
    'NEAR',
    'OR',
    'NOT',
    'text',
    'word ',
    '\u0301',
    '\u200d',
    'x'.repeat(70),
  );
  const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const property = fc.property(text, text, text, (before, query, after) => {
    const stored = `${before} ${query} ${after}`.replaceAll('\0', ' ');
    if (parseQuery(query).length) expect(highlighted(stored, query).length).toBeGreaterThan(0);
    expect(snippetOf(stored, parseQuery(query)).snippet.isWellFormed()).toBe(true);
  });
  fc.assert(property, { numRuns: 1500 });
});
