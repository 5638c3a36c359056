// Makes one answer of the answers of several hosts.
import { inUsageOrder } from '../protocol/spend.js';
import type { HistoryPage, HistoryRow, IndexStatus, Spend, Usage } from '../protocol/types.js';

const sum = <T>(parts: T[], amount: (part: T) => number) => parts.reduce((total, part) => total + amount(part), 0);

export const mergeIndexes = (parts: IndexStatus[]): IndexStatus => ({
  complete: parts.every(({ complete }) => complete),
  bytesRead: sum(parts, (part) => part.bytesRead),
  bytesTotal: sum(parts, (part) => part.bytesTotal),
  conversations: sum(parts, (part) => part.conversations),
  skipped: { lines: sum(parts, (part) => part.skipped.lines), paths: parts.flatMap(({ skipped }) => skipped.paths) },
});

/**
 * Each of `pages` is a host's first `offset + limit` rows. Scores of different indexes cannot be compared, so for `best`
 * every host's first comes before any host's second.
 */
export function mergePages(
  pages: HistoryPage[],
  order: 'best' | 'newest',
  { offset, limit }: { offset: number; limit: number },
): Omit<HistoryPage, 'hostErrors'> {
  const newer = (a: HistoryRow, b: HistoryRow) => Number(b.updatedAt > a.updatedAt) - Number(b.updatedAt < a.updatedAt);
  const ranked = pages.flatMap(({ rows }) => rows.map((row, rank) => ({ row, rank: order === 'best' ? rank : 0 })));
  ranked.sort((a, b) => a.rank - b.rank || newer(a.row, b.row));
  const more = ranked.length > offset + limit || pages.some(({ next }) => next !== null);
  return {
    rows: ranked.slice(offset, offset + limit).map(({ row }) => row),
    next: more ? offset + limit : null,
    index: mergeIndexes(pages.map(({ index }) => index)),
  };
}

function total(parts: Spend[]): Spend {
  const of = (field: Exclude<keyof Spend, 'costUsd'>) => sum(parts, (part) => part[field]);
  const knownCostUsd = of('knownCostUsd');
  const costUsd = parts.some((part) => part.costUsd === null) ? null : knownCostUsd;
  return {
    input: of('input'),
    output: of('output'),
    cacheWrite: of('cacheWrite'),
    cacheRead: of('cacheRead'),
    costUsd,
    knownCostUsd,
  };
}

export function mergeUsage(parts: Usage[], byDay: boolean): Omit<Usage, 'hostErrors'> {
  const rows = new Map<string, Usage['rows'][number]>();
  for (const row of parts.flatMap((part) => part.rows)) {
    const known = rows.get(row.key);
    rows.set(row.key, known ? { ...known, ...total([known, row]) } : row);
  }
  return {
    totals: total(parts.map(({ totals }) => totals)),
    rows: inUsageOrder(rows.values(), byDay),
    unpricedModels: [...new Set(parts.flatMap(({ unpricedModels }) => unpricedModels))].sort(),
    pricesAsOf: parts.map(({ pricesAsOf }) => pricesAsOf).sort()[0] ?? '',
    index: mergeIndexes(parts.map(({ index }) => index)),
  };
}
