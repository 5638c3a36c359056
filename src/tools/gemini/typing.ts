// The keys that make Gemini CLI take a prompt as text, whatever it looks like.
import { createHash } from 'node:crypto';
import { bracketed } from '../../terminal/keys.js';

/** A paste with more lines or characters than these is shown as a placeholder that counts them. */
const SHOWN = { lines: 5, units: 500 };
/** Text that the composer draws as it is, and that fits in it. */
const PLAIN = /^[ -?A-Z\\-~]{1,200}$/;
/** What the tool would run as a command, or leave out of the history when it resumes. It trims any white space first. */
const INTERCEPTED = /^(\/|\?|<(session|hook)_context>)/;
const WORD_JOINER = '\u2060';
/** A paste of nothing but paths is rewritten to "@path". With this backspace before it, it is not one. */
const NOT_A_PATH = '\x7f';
const IMAGE_NOTE = 'Attached image, to open with your file tool:';

export const unguarded = (text: string) => (text.startsWith(WORD_JOINER) ? text.slice(1) : text);

/** The notes are the last lines, and never the first. */
function withoutImageNotes(text: string): string {
  const lines = text.split('\n');
  const last = lines.findLastIndex((line, n) => n === 0 || (line.trim() && !line.trimStart().startsWith(`${IMAGE_NOTE} `)));
  return lines.slice(0, last + 1).join('\n');
}

export function normalise(text: string): string {
  return withoutImageNotes(text)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\\@/g, '@')
    .replace(/\s+/g, ' ')
    .trim();
}

/**
 * What to paste. The trailing space keeps Enter from completing "\" or "@fi", and the tool trims it. Text that might not be
 * drawn as it is gets enough spaces to become a placeholder, in a number that tells it from other texts.
 * So does a command, which Enter would otherwise complete with its first subcommand.
 */
export function pasteOf(text: string, command = false, images: string[] = []): string {
  const guard = !command && INTERCEPTED.test(text.trim()) ? WORD_JOINER : '';
  const whole = `${guard}${[text.trim(), ...images.map((path) => `${IMAGE_NOTE} ${path}`)].join('\n\n')} `;
  if (PLAIN.test(whole) && !(command && whole.startsWith('/'))) return whole;
  return whole.padEnd(SHOWN.units + 1 + createHash('sha256').update(whole).digest().readUInt8());
}

/**
 * The tool draws a prompt before it records it, deaf even to SIGHUP, in a time that grows with the square of each line.
 * A line this long takes seconds, and one of 100 KB from 40 s to minutes.
 */
export const LONGEST_LINE = 20_000;
export const drawingMs = (text: string) => text.split('\n').reduce((sum, { length }) => sum + length ** 2 / 10_000, 0);

export const keysOf = (paste: string) => bracketed(NOT_A_PATH + paste);

/** Whether a draft is this paste and nothing else, but for white space. */
export function holds(draft: string | undefined, paste: string): boolean {
  const lines = paste.split('\n').length;
  const count = lines > SHOWN.lines ? `${lines} lines` : paste.length > SHOWN.units ? `${paste.length} chars` : undefined;
  const bare = (text: string) => text.replace(/\s/g, '');
  if (draft === undefined) return false;
  return count ? bare(draft).replace(/#\d+\]$/, ']') === bare(`[Pasted Text: ${count}]`) : bare(draft) === bare(paste);
}
