// Counts each model call once, at the highest figures that its own source gives for it.
import type { Store } from '../store/store.js';
import type { Fact } from '../tools/archive.js';

/** Usage is summed by the quarter hour, on which the day changes in every time zone. */
export const SLOT_MS = 900_000;
export const TOKENS = ['input', 'output', 'cacheWrite', 'cacheRead'] as const;

/** Another program's file may hold any number. */
export const isTime = (ms: number) => ms > 0 && ms < Date.UTC(10_000, 0);

const ADD_USAGE = `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET ${TOKENS.map((kind) => `${kind} = ${kind} + excluded.${kind}`)}`;

/** 52 bits from two cheap hashes: a cryptographic one for each of a million calls would show in the time of a scan. */
function callKey(text: string): number {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let index = 0; index < text.length; index++) {
    high = Math.imul(high ^ text.charCodeAt(index), 0x01000193);
    low = Math.imul((low ^ (low >>> 15)) + text.charCodeAt(index), 0x2c1b3c6d);
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}

const highest = (a: number[], b: number[] = []) => a.map((count, n) => Math.max(count, b[n] ?? 0));

/** Each statement takes a whole page's calls: one for each call would be a sixth of the time of a scan. */
export function countCalls(
  store: Store,
  { id: source, tool }: { id: number; tool: string },
  facts: Fact[],
  undatedAt: number,
): void {
  const calls = new Map<number, { slot: number; model: string; tokens: number[]; counted?: number[] }>();
  for (const fact of facts) {
    if (fact.kind !== 'usage') continue;
    const key = callKey(`${tool} ${fact.id}`);
    const tokens = highest([fact.input, fact.output, fact.cacheWrite, fact.cacheRead], calls.get(key)?.tokens);
    calls.set(key, { slot: Math.floor((isTime(fact.at) ? fact.at : undatedAt) / SLOT_MS), model: String(fact.model), tokens });
  }
  if (!calls.size) return;

  const owners = new Set<number>();
  const seen = 'SELECT calls.* FROM json_each(?) AS page CROSS JOIN calls ON calls.id = page.value';
  for (const known of store.all<{ id: number; source: number; tokens: string }>(seen, `[${[...calls.keys()]}]`)) {
    const call = calls.get(known.id);
    if (call && known.source === source) {
      call.counted = known.tokens.split(',').map(Number);
      call.tokens = highest(call.tokens, call.counted);
    } else {
      owners.add(known.source);
      calls.delete(known.id);
    }
  }
  for (const owner of owners) store.run('INSERT OR IGNORE INTO borrowers VALUES (?, ?)', owner, source);
  const page = `{${[...calls].map(([key, { tokens }]) => `"${key}":"${tokens}"`)}}`;
  store.run('REPLACE INTO calls SELECT CAST(key AS INTEGER), ?, value FROM json_each(?)', source, page);

  const sums = new Map<string, { slot: number; model: string; tokens: number[] }>();
  for (const { slot, model, tokens, counted } of calls.values()) {
    const before = sums.get(`${slot} ${model}`)?.tokens;
    sums.set(`${slot} ${model}`, {
      slot,
      model,
      tokens: tokens.map((count, n) => count - (counted?.[n] ?? 0) + (before?.[n] ?? 0)),
    });
  }
  for (const { slot, model, tokens } of sums.values()) store.run(ADD_USAGE, source, slot, model, ...tokens);
}
