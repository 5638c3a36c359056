// Feeds parsers seeded random text, and long repetitions, which is where a regular expression backtracks.
import { createContext, Script } from 'node:vm';
import fc from 'fast-check';
import { SignalboxError } from '../../src/protocol/errors.js';

export interface Target {
  /** The pieces of its syntax. */
  tokens: string[];
  /** For a screen, no row of which is longer. */
  columns?: number;
  /** It may refuse with a `SignalboxError`, and throws anything else on a wrong result. `pick` chooses by the seed. */
  run(text: string, pick: <T>(among: T[]) => T): unknown;
}

/** At the most, a linear parser takes a few milliseconds, and a quadratic one a minute. */
const LENGTH = { first: 2 ** 12, most: 2 ** 18, growth: 4 };
/** In processor time, which a busy machine does not stretch. */
const CAP_MS = 2000;
/** For a case that would never end. */
const DEADLINE_MS = 20_000;
/** A repetition is made longer if a character costs this much, and again for as long as that cost doubles. */
const SUSPECT_MS = 0.001;
const COMMON = [' ', '\n', 'a', '1', '\0', '\u0301', '漢', '😀', '\ud800'];

export async function fuzz({ tokens: own, columns, run }: Target, seed: number, rounds: number): Promise<void> {
  const tokens = [...own, ...COMMON];
  const token = fc.constantFrom(...tokens);
  const few = (minLength, maxLength) => fc.array(token, { minLength, maxLength }).map((parts) => parts.join(''));
  const [context, script] = [createContext(), new Script('attempt()')];
  let cases = 0;

  /** Returns its cost. A case with the same `choice` picks the same. */
  async function attempt(text: string, name: string, choice: number): Promise<number> {
    let state = choice;
    const pick = (among) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return among[Math.floor((state / 2 ** 32) * among.length)];
    };
    const before = process.cpuUsage();
    context.attempt = () => run(text, pick);
    try {
      await script.runInContext(context, { timeout: DEADLINE_MS });
    } catch (error) {
      if (!(error instanceof SignalboxError)) throw new Error(`${name}: ${error.stack.slice(0, 700)}`);
    }
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 > CAP_MS) throw new Error(`${name}: over the cap on time`);
    return (user + system) / 1000;
  }

  const nextChoice = () => Math.imul(seed + ++cases, 0x9e3779b1);

  async function repeat([start, unit, end]: string[], first = LENGTH.first): Promise<void> {
    const choice = nextChoice();
    for (let length = first, suspect = SUSPECT_MS; length <= LENGTH.most; length *= LENGTH.growth) {
      const times = Math.ceil((columns ?? length) / unit.length);
      const row = start + unit.repeat(times) + end;
      const text = columns ? `${row}\n`.repeat(length / columns) : row;
      const name = `${JSON.stringify(start)} + ${JSON.stringify(unit)} x ${times} + ${JSON.stringify(end)}`;
      const each = (await attempt(text, name, choice)) / length;
      if (each < suspect) return;
      suspect = each * 2;
    }
  }

  const sample = (arbitrary, count) => fc.sample(arbitrary, { seed, numRuns: count * rounds });
  const noise = fc.array(fc.oneof({ weight: 4, arbitrary: token }, { weight: 1, arbitrary: fc.string({ unit: 'binary' }) }));
  for (const parts of sample(noise, 100)) await attempt(parts.join(''), JSON.stringify(parts.join('')), nextChoice());
  for (const unit of tokens) for (const start of ['x', own[0]]) await repeat([start, unit, 'x']);
  for (const parts of sample(fc.tuple(few(0, 2), few(1, 2), few(0, 1)), 40)) await repeat(parts);
  for (const parts of sample(fc.tuple(few(0, 1), few(1, 2), few(0, 1)), 1)) await repeat(parts, LENGTH.most);
}
