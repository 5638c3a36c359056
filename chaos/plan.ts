// What a run does, all drawn from its seed. The same seed gives the same prompts and faults; only the timing differs.
import fc from 'fast-check';

/** With only these, every prompt must arrive. */
const MILD = ['daemon', 'link'] as const;
const HARSH = ['tool', 'tmux', 'disk', 'draft', 'copy-mode', 'dialog'] as const;
export type FaultKind = (typeof MILD | typeof HARSH)[number];

export interface Fault {
  kind: FaultKind;
  /** It strikes `delayMs` after this many of the round's sends have begun. */
  after: number;
  delayMs: number;
  lastsMs: number;
  session: number;
}

export interface Planned {
  /** Also in the text, where no other prompt has it. */
  id: string;
  text: string;
  /** Sent twice at once, then again, and again at the round's end, as by a client that retries too readily. */
  twice: boolean;
}

export interface Round {
  number: number;
  mild: boolean;
  sessions: number;
  /** Each sends in order, to one session. Every second one goes through the link. */
  clients: { session: number; viaLink: boolean; sends: Planned[] }[];
  faults: Fault[];
}

/** What a person types. No key of it means anything to a dialog. */
export const DRAFT = 'zzxzz';
/** A trace of any prompt or draft. */
export const OURS = /chaos_r|zzx|xzz/;

/** A round has new sessions, so that conversations stay of an ordinary length. */
const SENDS_A_ROUND = 250;
/** They begin with what would answer a dialog. */
const SHAPES = [
  (id: string) => `y ${id}`,
  (id: string) => `1 ${id}`,
  (id: string) => `yes\n${id}\n\n  indented "line" $HOME \\n`,
  (id: string) => `漢字 é ❤️ ${id}`,
  (id: string) => `${id} ${'a long line of words '.repeat(60)}end`,
  (id: string) => `${id}\n${'one of many lines\n'.repeat(30)}end`,
];

export function planRound(seed: number, number: number, size: { sends: number; faults: number; sessions: number }): Round {
  const mild = number % 3 === 0;
  const draw = <T>(what: fc.Arbitrary<T>, count: number, salt: number) =>
    fc.sample(what, { seed: seed + 7919 * number + salt, numRuns: count, unbiased: true });
  const clients = Array.from({ length: 2 * size.sessions }, (_, n) => ({
    session: n >> 1,
    viaLink: n % 2 === 1,
    sends: [] as Planned[],
  }));
  for (const [n, [shape, luck]] of draw(fc.tuple(fc.constantFrom(...SHAPES), fc.nat(9)), size.sends, 0).entries()) {
    const id = `chaos_r${number}_c${n % clients.length}_${n}_`;
    clients[n % clients.length]?.sends.push({ id, text: shape(id), twice: luck === 0 });
  }
  const fault = fc.record({
    kind: fc.constantFrom<FaultKind>(...MILD, ...(mild ? [] : HARSH)),
    after: fc.nat(size.sends - 1),
    delayMs: fc.nat(80),
    lastsMs: fc.nat(2500),
    session: fc.nat(size.sessions - 1),
  });
  return { number, mild, sessions: size.sessions, clients, faults: draw(fault, size.faults, 1) };
}

export function planRun(seed: number, { sends, faults, sessions }: { sends: number; faults: number; sessions: number }): Round[] {
  const count = Math.max(2, Math.ceil(sends / SENDS_A_ROUND));
  const share = (total: number, n: number) => Math.floor((total * (n + 1)) / count) - Math.floor((total * n) / count);
  return Array.from({ length: count }, (_, n) =>
    planRound(seed, n, { sends: share(sends, n), faults: share(faults, n), sessions }),
  );
}
