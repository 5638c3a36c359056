// Sums the catalog's model calls, and prices them.
import { inUsageOrder } from '../protocol/spend.js';
import type { Spend, Tokens, Usage } from '../protocol/types.js';
import type { Store } from '../store/store.js';
import { PRICES_AS_OF, type Prices, pricer } from '../tools/prices.js';
import { SLOT_MS, TOKENS } from './calls.js';
import { type Calendar, calendarOf, SLOTS_A_DAY } from './days.js';
import type { Filter } from './queries.js';

export type Grouping = 'day' | 'tool' | 'model' | 'project' | 'session';

const KEYS: Record<Grouping, string> = {
  day: 'min(slot)',
  tool: 's.tool',
  model: 'model',
  project: "coalesce(main.cwd, s.cwd, '')",
  session: 's.conversationId',
};

const noSpend = (): Spend => ({ input: 0, output: 0, cacheWrite: 0, cacheRead: 0, costUsd: 0, knownCostUsd: 0 });

function addTo(spend: Spend, tokens: Tokens, cost: number | null): void {
  for (const kind of TOKENS) spend[kind] += tokens[kind];
  spend.knownCostUsd += cost ?? 0;
  spend.costUsd = cost === null || spend.costUsd === null ? null : spend.knownCostUsd;
}

/** Slots that agree in these terms are on one day, at whichever offset. Handing over a row costs far more than summing one. */
function sameDay(store: Store, calendar: Calendar): string[] {
  const days = store.all<{ day: number }>(`SELECT DISTINCT slot / ${SLOTS_A_DAY} AS day FROM usage`).map(({ day }) => day);
  return calendar.offsetsOn(days).map((offset) => `(slot + ${SLOTS_A_DAY + offset}) / ${SLOTS_A_DAY}`);
}

export function usage(
  store: Store,
  by: Grouping,
  filter: Filter,
  timeZone: string | undefined,
  prices: Prices,
): Omit<Usage, 'index' | 'hostErrors'> {
  const { tool = null, cwd, since = null, until = null } = filter;
  const days = by === 'day' ? calendarOf(timeZone) : undefined;
  // A subagent's calls go to the conversation that started it.
  const groups = store.all<Tokens & { key: string | number; model: string; title: string | null }>(
    `SELECT ${KEYS[by]} AS key, model, coalesce(main.title, main.opening) AS title, ${TOKENS.map((kind) => `total(${kind}) AS ${kind}`)}
     FROM sources s JOIN usage ON source = s.id
     LEFT JOIN sources main ON main.id = iif(s.aside, (SELECT id FROM sources WHERE conversationId = s.conversationId AND NOT aside), s.id)
     WHERE (?1 IS NULL OR s.tool = ?1) AND (?2 IS NULL OR substr(${KEYS.project} || '/', 1, length(?2) + 1) = ?2 || '/')
       AND (?3 IS NULL OR (slot + 1) * ${SLOT_MS} > ?3) AND (?4 IS NULL OR slot * ${SLOT_MS} < ?4)
     GROUP BY ${[...(days ? sameDay(store, days) : ['key']), 'model']}`,
    ...[tool, cwd?.replace(/\/+$/, '') ?? null, since, until],
  );
  const costOf = pricer(prices);
  const [totals, rows, unpriced] = [noSpend(), new Map<string, Usage['rows'][number]>(), new Set<string>()];
  for (const group of groups.filter((tokens) => TOKENS.some((kind) => tokens[kind]))) {
    const key = days?.dayOf(Number(group.key)) ?? String(group.key);
    const row = rows.get(key) ?? { key, ...(by === 'session' && { title: group.title ?? '' }), ...noSpend() };
    const cost = costOf(group.model, group);
    if (cost === null) unpriced.add(group.model);
    for (const spend of [totals, row]) addTo(spend, group, cost);
    rows.set(key, row);
  }
  const sorted = inUsageOrder(rows.values(), by === 'day');
  return { totals, rows: sorted, unpricedModels: [...unpriced].sort(), pricesAsOf: PRICES_AS_OF };
}
