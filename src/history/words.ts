// How text becomes searchable words, a query becomes phrases, and a match becomes a snippet. Pure.

const NON_ASCII = /[^\0-\x7f]+/g;
/** Scripts that put no spaces between words. Each character is a word, and a query for several is a phrase. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
/** Accents, and the optional vowel marks of Hebrew and Arabic. In other scripts a mark is part of its letter. */
const OPTIONAL_MARKS = /[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\p{Default_Ignorable_Code_Point}]/gu;
const PLAIN: Record<string, string> = { ß: 'ss', ø: 'o', ł: 'l', đ: 'd', ı: 'i', æ: 'ae', œ: 'oe', ς: 'σ' };

const foldRun = (run: string) =>
  run
    .normalize('NFKD')
    .toLowerCase()
    .replace(OPTIONAL_MARKS, '')
    .normalize('NFC')
    .replace(/[ßøłđıæœς]/g, (letter) => PLAIN[letter] ?? letter)
    .replace(/[^\p{L}\p{N}\p{M}]/gu, ' ')
    .replace(UNSPACED, ' $& ');

/** Text for SQLite's `ascii` tokenizer, which folds and splits ASCII itself and takes all else for letters. */
export const fold = (text: string) => text.replace(NON_ASCII, foldRun);

const wordsOf = (text: string) =>
  fold(text)
    .toLowerCase()
    .match(/[a-z0-9\x80-\uffff]+/g) ?? [];

export interface Phrase {
  words: string[];
  /** Its last word may go on. */
  prefix: boolean;
}

/** Each costs one pass over its matches. */
const MAX_PHRASES = 16;

/** Quoted text, or a run without spaces, is one phrase. Nothing else is syntax but a final `*`, so no query is wrong. */
export function parseQuery(query: string): Phrase[] {
  const parts = query.match(/["“„][^"“”]*["“”]?\*?|[^\s"“„]+/g) ?? [];
  const phrases = parts.map((part) => ({ words: wordsOf(part), prefix: part.endsWith('*') }));
  return phrases.filter(({ words }) => words.length).slice(0, MAX_PHRASES);
}

export const matchExpression = ({ words, prefix }: Phrase) => `"${words.join(' ')}"${prefix ? '*' : ''}`;

export interface Snippet {
  snippet: string;
  highlights: [number, number][];
}

const SNIPPET_UNITS = { before: 50, all: 180 };

/** The folded text, and for each of its units where it came from. */
function foldWithPlaces(text: string): { folded: string; placeOf(index: number): number } {
  if (text.search(NON_ASCII) === -1) return { folded: text, placeOf: (index) => index };
  const places: number[] = [];
  const folded = text.replace(/\P{M}\p{M}*|\p{M}+/gsu, (cluster, index: number) => {
    const result = fold(cluster);
    for (let unit = 0; unit < result.length; unit++) places.push(index);
    return result;
  });
  return { folded, placeOf: (index) => places[index] ?? text.length };
}

/** The part of a text around its first match, on one line. */
export function snippetOf(passage: string, phrases: Phrase[]): Snippet {
  const text = passage.replace(/\s+/g, ' ').trim();
  const { folded, placeOf } = foldWithPlaces(text);
  const letter = '[a-z0-9\\x80-\\uffff]';
  const patterns = phrases.map(
    ({ words, prefix }) => words.join('[^a-z0-9\\x80-\\uffff]+') + (prefix ? `${letter}*` : `(?!${letter})`),
  );
  const matches: [number, number][] = [];
  for (const match of patterns.length ? folded.matchAll(new RegExp(`(?<!${letter})(?:${patterns.join('|')})`, 'gi')) : []) {
    let after = match.index + match[0].length;
    // One character can fold to several units, and is highlighted whole.
    while (after < folded.length && placeOf(after) === placeOf(after - 1)) after++;
    matches.push([placeOf(match.index), placeOf(after)]);
    if ((matches.at(-1)?.[0] ?? 0) > (matches[0]?.[0] ?? 0) + SNIPPET_UNITS.all) break;
  }
  const whole = (index: number) => index - Number(/[\udc00-\udfff]/.test(text[index] ?? ''));
  const first = matches[0]?.[0] ?? 0;
  const early = Math.max(0, first - SNIPPET_UNITS.before);
  const start = early && whole(early + text.slice(early, first).indexOf(' ') + 1);
  const end = whole(Math.min(text.length, start + SNIPPET_UNITS.all));
  const shift = (start ? 1 : 0) - start;
  return {
    snippet: `${start ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`,
    highlights: matches.filter(([from]) => from < end).map(([from, to]) => [from + shift, Math.min(to, end) + shift]),
  };
}
