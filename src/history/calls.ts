// Counts each model call once, at the highest figures that its own source gives for it.
import type { Store } from '../store/store.js';
import type { Fact } from '../tools/archive.js';
import { Hints } from './hints.js';

/** Usage is summed by the quarter hour, on which the day changes in every time zone. */
export const SLOT_MS = 900_000;
export const TOKENS = ['input', 'output', 'cacheWrite', 'cacheRead'] as const;

const YEAR_10000 = Date.UTC(10_000, 0);
/** Another program's file may hold any number. */
export const isTime = (ms: number) => ms > 0 && ms < YEAR_10000;

/** A bundle is the calls of one page, as doubles: for each, its key and then its tokens. */
const WIDTH = 1 + TOKENS.length;
const BUNDLES_AT_ONCE = 200;

const ADD_USAGE = `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET ${TOKENS.map((kind) => `${kind} = ${kind} + excluded.${kind}`)}`;

interface Bundle {
  id: number;
  source: number;
  calls: Uint8Array;
}

interface Call {
  slot: number;
  model: string;
  tokens: number[];
}

/** 52 bits from two cheap hashes: a cryptographic one for each of a million calls would show in the time of a scan. */
function keyOf(text: string, seed = 0x811c9dc5): number {
  let high = seed | 0;
  let low = 0x9e3779b9 | 0;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    high = Math.imul(high ^ unit, 0x01000193);
    low = Math.imul((low ^ (low >>> 15)) + unit, 0x2c1b3c6d);
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}

const highest = (a: number[], b: number[] | undefined) => (b ? a.map((count, n) => Math.max(count, b[n] ?? 0)) : a);
const numbersOf = ({ calls }: Bundle) =>
  new Float64Array(calls.buffer, calls.byteOffset, calls.length / Float64Array.BYTES_PER_ELEMENT);

function callsIn(facts: Fact[], tool: string, undatedAt: number): Map<number, Call> {
  const calls = new Map<number, Call>();
  const seed = keyOf(tool);
  for (const fact of facts) {
    if (fact.kind !== 'usage') continue;
    const key = keyOf(String(fact.id), seed);
    const tokens = highest([fact.input, fact.output, fact.cacheWrite, fact.cacheRead], calls.get(key)?.tokens);
    calls.set(key, { slot: Math.floor((isTime(fact.at) ? fact.at : undatedAt) / SLOT_MS), model: String(fact.model), tokens });
  }
  return calls;
}

/**
 * Bundles are only added at the end of their table, and found through hints in memory. A table ordered by key would be
 * rewritten whole by each commit, since keys are random, and the time of a scan would grow with the square of its size.
 */
export class Calls {
  private hints: Hints | undefined;

  constructor(private readonly store: Store) {}

  private hintsWithRoomFor(more: number): Hints {
    if (this.hints?.hasRoomFor(more)) return this.hints;
    const { store } = this;
    const { bytes = 0 } = store.get<{ bytes: number }>('SELECT total(length(calls)) AS bytes FROM bundles') ?? {};
    const hints = new Hints(bytes / (WIDTH * Float64Array.BYTES_PER_ELEMENT) + more);
    const after = (id = 0) => store.all<Bundle>(`SELECT * FROM bundles WHERE id > ? ORDER BY id LIMIT ${BUNDLES_AT_ONCE}`, id);
    for (let bundles = after(); bundles.length; bundles = after(bundles.at(-1)?.id)) {
      for (const bundle of bundles) {
        const numbers = numbersOf(bundle);
        for (let at = 0; at < numbers.length; at += WIDTH) hints.add(numbers[at] ?? 0, bundle.id);
      }
    }
    this.hints = hints;
    return hints;
  }

  /** Of these calls, those that have been counted: for which source, and at what figures. */
  private counted(calls: Map<number, Call>, hints: Hints): Map<number, { owner: number; tokens: number[] }> {
    const ids = new Set<number>();
    for (const key of calls.keys()) hints.collect(key, ids);
    const counted = new Map<number, { owner: number; tokens: number[] }>();
    for (const bundle of [...ids].flatMap((id) => this.store.all<Bundle>('SELECT * FROM bundles WHERE id = ?', id))) {
      const numbers = numbersOf(bundle);
      for (let at = 0; at < numbers.length; at += WIDTH) {
        const key = numbers[at] ?? 0;
        if (!calls.has(key)) continue;
        const tokens = highest([...numbers.subarray(at + 1, at + WIDTH)], counted.get(key)?.tokens);
        counted.set(key, { owner: bundle.source, tokens });
      }
    }
    return counted;
  }

  count({ id: source, tool }: { id: number; tool: string }, facts: Fact[], undatedAt: number): void {
    const { store } = this;
    const calls = callsIn(facts, tool, undatedAt);
    if (!calls.size) return;
    const hints = this.hintsWithRoomFor(calls.size);
    const counted = this.counted(calls, hints);
    const [owners, numbers, sums] = [new Set<number>(), [] as number[], [] as Call[]];
    for (const [key, { slot, model, tokens }] of calls) {
      const before = counted.get(key);
      if (before && before.owner !== source) {
        owners.add(before.owner);
        continue;
      }
      numbers.push(key, ...tokens);
      const added = before ? tokens.map((count, n) => Math.max(0, count - (before.tokens[n] ?? 0))) : tokens;
      const sum = sums.at(-1);
      if (sum?.slot === slot && sum.model === model) sum.tokens = sum.tokens.map((count, n) => count + (added[n] ?? 0));
      else sums.push({ slot, model, tokens: added });
    }
    for (const owner of owners) store.run('INSERT OR IGNORE INTO borrowers VALUES (?, ?)', owner, source);
    for (const { slot, model, tokens } of sums) store.run(ADD_USAGE, source, slot, model, ...tokens);
    if (!numbers.length) return;
    store.run('INSERT INTO bundles (source, calls) VALUES (?, ?)', source, new Uint8Array(new Float64Array(numbers).buffer));
    const { id = 0 } = store.get<{ id: number }>('SELECT last_insert_rowid() AS id') ?? {};
    for (let at = 0; at < numbers.length; at += WIDTH) hints.add(numbers[at] ?? 0, id);
  }
}
