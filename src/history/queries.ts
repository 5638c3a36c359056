// Listing and searching the catalog.
import type { Store } from '../store/store.js';
import { type Indexed, PASSAGES_PER_SOURCE } from './catalog.js';
import { matchExpression, parseQuery, type Snippet, snippetOf } from './words.js';

export interface Filter {
  tool?: string | undefined;
  /** This folder, or one inside it. */
  cwd?: string | undefined;
  /** In milliseconds since 1970. */
  since?: number | undefined;
  until?: number | undefined;
}

export interface Paging {
  limit: number;
  offset: number;
}

/** `forks` are the conversations that name this one as their parent; `copies`, the files that repeat its model calls. */
export type Found = Indexed & Snippet & { forks: string[]; copies: string[] };

/** A conversation passes a span of dates if any part of it falls inside. */
const FILTER = `NOT aside AND opening IS NOT NULL AND (?1 IS NULL OR tool = ?1)
  AND (?2 IS NULL OR cwd = ?2 OR substr(cwd, 1, length(?2) + 1) = ?2 || '/')
  AND (?3 IS NULL OR updatedAt >= ?3) AND (?4 IS NULL OR coalesce(startedAt, updatedAt) < ?4)`;

const valuesOf = ({ tool, cwd, since, until }: Filter) => [
  tool ?? null,
  cwd?.replace(/\/+$/, '') ?? null,
  since ?? null,
  until ?? null,
];

function found(store: Store, row: Indexed, snippet: Snippet = snippetOf(row.opening ?? '', [])): Found {
  const forks = store.all<Indexed>(
    'SELECT conversationId FROM sources WHERE forkOf = ? AND root = ?',
    row.conversationId,
    row.root,
  );
  const related = 'SELECT source FROM borrowers WHERE owner = ?1 UNION SELECT owner FROM borrowers WHERE source = ?1';
  const copies = store.all<Indexed>(
    `SELECT path FROM sources WHERE id IN (${related}) AND conversationId != ?2`,
    row.id,
    row.conversationId,
  );
  return { ...row, ...snippet, forks: forks.map((fork) => fork.conversationId), copies: copies.map((copy) => copy.path) };
}

export function list(store: Store, filter: Filter, { limit, offset }: Paging): Found[] {
  const sql = `SELECT * FROM sources WHERE ${FILTER} ORDER BY updatedAt DESC, id DESC LIMIT ?5 OFFSET ?6`;
  return store.all<Indexed>(sql, ...valuesOf(filter), limit, offset).map((row) => found(store, row));
}

/** By its ref, or by its conversation's id alone. */
export function lookUp(store: Store, ref: string): Found[] {
  return store
    .all<Indexed>('SELECT * FROM sources WHERE (ref = ?1 OR conversationId = ?1) AND NOT aside', ref)
    .map((row) => found(store, row));
}

/** A conversation matches if each phrase is somewhere in it. Its score is the sum of each phrase's best passage. */
export function search(
  store: Store,
  query: string,
  order: 'best' | 'newest',
  filter: Filter,
  { limit, offset }: Paging,
): Found[] {
  const phrases = parseQuery(query);
  if (!phrases.length) return [];
  const hits = phrases.map(
    (_, n) =>
      `SELECT ${n} AS phrase, rowid AS passage, ${order === 'best' ? 'bm25(words)' : '-rowid'} AS score FROM words(?${n + 7})`,
  );
  // Beside min(), SQLite gives the other columns of the row that has the least.
  const sql = `
    WITH hits AS MATERIALIZED (${hits.join(' UNION ALL ')}),
    best AS (SELECT passage / ${PASSAGES_PER_SOURCE} AS source, passage, min(score) AS score FROM hits GROUP BY source, phrase),
    whole AS (SELECT source, passage, min(score), sum(score) AS score FROM best GROUP BY source HAVING count(*) = ${phrases.length})
    SELECT sources.*, passage FROM whole CROSS JOIN sources ON id = source WHERE ${FILTER}
    ORDER BY ${order === 'best' ? 'score, ' : ''}updatedAt DESC, id DESC LIMIT ?5 OFFSET ?6`;
  return store
    .all<Indexed & { passage: number }>(sql, ...valuesOf(filter), limit, offset, ...phrases.map(matchExpression))
    .map((row) => {
      const { text = '' } = store.get<{ text: string }>('SELECT text FROM passages WHERE id = ?', row.passage) ?? {};
      return found(store, row, snippetOf(text, phrases));
    });
}
