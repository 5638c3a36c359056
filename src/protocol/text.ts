// The rules for text that people give us.
import { SignalboxError } from './errors.js';

export const MAX_PROMPT_BYTES = 1024 * 1024;

/** Text that is safe to hand to a terminal program: LF for CRLF, no byte-order mark, no other control character. */
export function cleanText(raw: string, what = 'prompt'): string {
  const refuse = (why: string, hint: string) => new SignalboxError('invalid-prompt', `The ${what} ${why}.`, hint);
  const text = raw.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  if (!text.trim()) throw refuse('is empty', 'Give some text.');
  const bytes = new TextEncoder().encode(text).length;
  if (bytes > MAX_PROMPT_BYTES) {
    throw refuse(`is ${bytes} bytes, over the limit of 1 MB`, 'Put the text in a file, and name the file instead.');
  }
  const bad = /[\p{Cs}\x00-\x08\x0b-\x1f\x7f-\x9f]/u.exec(text);
  if (!bad) return text;
  const lines = text.slice(0, bad.index).split('\n');
  const unit = bad[0].charCodeAt(0);
  const name = `U+${unit.toString(16).toUpperCase().padStart(4, '0')}`;
  const kind = unit > 0xff ? 'is not valid UTF-8: it has the lone surrogate' : 'has the control character';
  throw refuse(`${kind} ${name} at line ${lines.length}, column ${[...(lines.at(-1) ?? '')].length + 1}`, 'Remove it.');
}

const MOST_EDITS = 2;

function distance(a: string, b: string): number {
  // The table below is as large as the two lengths multiplied.
  if (Math.abs(a.length - b.length) > MOST_EDITS) return Number.POSITIVE_INFINITY;
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  const at = (i: number, j: number) => rows[i]?.[j] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Number.POSITIVE_INFINITY;
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), swapped));
    }
  }
  return at(a.length, b.length);
}

/** The candidate that a mistyped word most likely meant. For hints only: nothing acts on a guess. */
export function closest<T>(typed: string, candidates: Iterable<T>, wordOf: (candidate: T) => string = String): T | undefined {
  const word = typed.toLowerCase();
  const scored = [...candidates].map((candidate) => {
    const other = wordOf(candidate).toLowerCase();
    return { candidate, score: Math.min(distance(word, other), other.startsWith(word) ? 1.5 : Number.POSITIVE_INFINITY) };
  });
  return scored.filter(({ score }) => score <= (word.length > 4 ? MOST_EDITS : 1.5)).sort((a, b) => a.score - b.score)[0]
    ?.candidate;
}

/** One word of a shell command line. */
export const shellWord = (text: string) => (/^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);
