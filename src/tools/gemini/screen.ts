// Reads Gemini CLI's screen: its title, its composer, and the box that a dialog is drawn in.
import type { Screen } from '../../terminal/screen.js';

export interface Panel {
  /** What stands above the options. */
  text: string;
  /** Every row of the box, without its frame. */
  rows: string[];
  /** Those on screen: a long list scrolls. */
  options: { number: number; label: string }[];
  /** The number of the option under the pointer. */
  selected: number | undefined;
}

export interface Reading {
  title: 'ready' | 'working' | 'asking' | undefined;
  /** What the composer holds, if it has the keyboard. */
  draft?: string | undefined;
  panel?: Panel | undefined;
}

const TITLES: Record<string, Reading['title']> = { '◇': 'ready', '✦': 'working', '⏲': 'working', '✋': 'asking' };
/** The marks of the ordinary composer, of YOLO mode and of shell mode. Without colours it has a frame. */
const FIRST_ROW = /^(?:│ | )([>*!])(?: |$)/;
const PLACEHOLDER = /^ {2}(Type your (message or @path\/to\/file|shell command)|Press '(Esc|i)' for (NORMAL|INSERT) mode\.)$/;
const OPTION = /^\s*(●)?\s*(\d+)\.\s+(.*)$/;
const NO_BACKGROUND = '\x1b[49m';
/** Between the rule and the composer stand the mode, the context files and some padding. */
const ROWS_UNDER_RULE = 6;
/** Hints such as "Press Ctrl+O to show more lines" stand under a dialog. */
const ROWS_UNDER_PANEL = 3;

/** The rows of the composer's block, without its mark or frame. */
function blockAt({ lines, styled }: Screen, top: number): string[] {
  const framed = lines[top]?.startsWith('│');
  const continues = (row: number) => /^(│ {3}| {3}|$)/.test(lines[row] ?? '-') && !styled[row]?.startsWith(NO_BACKGROUND);
  let end = top + 1;
  while (continues(end)) end++;
  const rows = lines.slice(top, end).map((row) => (framed ? row.replace(/ *│$/, '').slice(4) : row.slice(3)));
  // Where a blank row pads its top, another pads its bottom.
  return lines[top - 1] === '' && rows.length > 1 && rows.at(-1) === '' ? rows.slice(0, -1) : rows;
}

/**
 * The conversation shows old prompts just as the composer does, and a pane with nobody attached has no cursor.
 * The composer is the one under the rule, with no dialog after it. The minimal UI has no rule, and nothing after it.
 */
function readDraft(screen: Screen): string | undefined {
  const { lines } = screen;
  const top = lines.findLastIndex((line) => FIRST_ROW.test(line));
  const ruled = lines.slice(Math.max(0, top - ROWS_UNDER_RULE), top).some((line) => /^─+$/.test(line));
  if (top === -1) return undefined;
  const rows = blockAt(screen, top);
  const below = lines.slice(top + rows.length);
  if (ruled ? below.some((line) => /^ ?╭─/.test(line)) : !below.every((line) => /^(▀*|╰─+╯)$/.test(line))) return undefined;
  const text = ruled ? rows.join('\n') : rows.join('\n').trimEnd();
  const typed = PLACEHOLDER.test(text.trimEnd()) ? '' : text || ' ';
  return FIRST_ROW.exec(lines[top] ?? '')?.[1] === '!' ? `!${typed}` : typed;
}

function readPanel({ lines }: Screen): Panel | undefined {
  const bottom = lines.findLastIndex((line) => /^ ?╰─/.test(line));
  if (bottom === -1 || lines.slice(bottom + 1).filter(Boolean).length > ROWS_UNDER_PANEL) return undefined;
  // Once answered, the trust dialog stays on screen while the tool restarts.
  if (lines.slice(bottom + 1).some((line) => line.includes('is restarting'))) return undefined;
  const top = lines.findLastIndex((line, index) => index < bottom && !/^ ?│/.test(line));
  const rows = lines.slice(top + 1, bottom).map((line) => line.replace(/^ ?│|│$/g, '').trimEnd());
  // A command or a plan may hold a numbered list too. The options are the last run of numbers.
  const options: Panel['options'] = [];
  let [first, selected] = [rows.length, undefined as number | undefined];
  for (const [index, row] of [...rows.entries()].reverse()) {
    const [, pointer, digits, label = ''] = OPTION.exec(row) ?? [];
    if (!digits) continue;
    if (options[0] && Number(digits) !== options[0].number - 1) break;
    options.unshift({ number: Number(digits), label: label.replace(/\s{2,}/g, ' ') });
    first = index;
    if (pointer) selected = Number(digits);
  }
  const words = rows.slice(0, first).flatMap((row) => row.replace(/^\s*(?:[╭╰]?─+[╮╯]?$|▲$|│)|│$/g, '').trim() || []);
  return { text: words.join('\n'), rows, options, selected };
}

export function readScreen(screen: Screen): Reading {
  const draft = readDraft(screen);
  return { title: TITLES[screen.title.charAt(0)], draft, panel: draft === undefined ? readPanel(screen) : undefined };
}
