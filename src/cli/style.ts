// Colour, tables, and keeping other people's text from acting on the terminal.
import type { Environment } from '../protocol/home.js';
import { stringWidth } from '../protocol/width.js';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36, whiteOnBlack: '97;40' };

export type Colour = keyof typeof CODES;
export type Style = Record<Colour, (text: string) => string>;

export function styleFor(stream: { isTTY?: boolean }, env: Environment): Style {
  const coloured = stream.isTTY && !env.NO_COLOR && env.TERM !== 'dumb';
  const painter = (code: number | string) => (text: string) => (coloured && text ? `\x1b[${code}m${text}\x1b[0m` : text);
  return Object.fromEntries(Object.entries(CODES).map(([name, code]) => [name, painter(code)])) as Style;
}

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** A copy in which every control character but tab and line end, and every override of direction, is spelled out. */
export function printable<T>(value: T): T {
  const clean = (text: string) =>
    text.replaceAll('\r\n', '\n').replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped);
  return JSON.parse(JSON.stringify(value), (_key, part) => (typeof part === 'string' ? clean(part) : part));
}

/** JSON escapes the low controls by itself, but not the high ones, on which terminals also act. */
export const toJson = (value: unknown) => JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escaped);

/** Aligned by the width on screen. The last column is not padded. */
export function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => stringWidth(row[column] ?? '')))) ?? [];
  const pad = (cell: string, column: number) => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** One line of at most `width` columns. */
export function clip(text: string, width: number): string {
  const characters = [
    ...text
      .slice(0, 4 * width)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  if (stringWidth(characters.join('')) <= width) return characters.join('');
  characters.length = Math.min(characters.length, width);
  while (characters.length && stringWidth(characters.join('')) >= width) characters.pop();
  return `${characters.join('')}…`;
}

export const indent = (text: string) => text.replace(/^(?=.)/gm, '  ');

export function age(time: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  const [size, unit] = (
    [
      [86400, 'd'],
      [3600, 'h'],
      [60, 'm'],
    ] as const
  ).find(([least]) => seconds >= least) ?? [1, 's'];
  return `${Math.floor(seconds / size)}${unit}`;
}
