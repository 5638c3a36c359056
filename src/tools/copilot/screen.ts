// Reads Copilot's screen: the composer, and the numbered menus that take its place.
import type { Screen } from '../../terminal/screen.js';

export interface Menu {
  text: string;
  labels: string[];
}

export interface Reading {
  /** `draft` ends in the tool's hint after a slash command, which looks like typed text. */
  composer?: { draft: string } | undefined;
  menu?: Menu | undefined;
}

const RULE = /^─{20,}$/;
/** The last row of a dialog's frame, or a rule, to the right of the sidebar. */
const BESIDE_SIDEBAR = /^[^│]+│[─╰]─{20}/;
const OPTION = /^(❯ ?| {1,2})(\d+)\. (.*)$/;
const LIST_HINTS = /enter to select.*esc to cancel/;
/** The rows under the composer: the footer, which wraps in a narrow pane. */
const MAX_FOOTER_ROWS = 4;

function withoutSidebar(lines: string[]): string[] {
  const open = lines.slice(-MAX_FOOTER_ROWS - 1).some((line) => BESIDE_SIDEBAR.test(line));
  return open ? lines.map((line) => line.slice(line.indexOf('│') + 1)) : lines;
}

function readComposer(lines: string[], { y }: Screen['cursor']): Reading['composer'] {
  const bottom = lines.findLastIndex((line) => RULE.test(line));
  const top = lines.findLastIndex((line, index) => index < bottom && RULE.test(line));
  // While a question, a list or another tab has the keyboard, the cursor is elsewhere.
  if (top === -1 || y <= top || y >= bottom) return undefined;
  const rows = lines.slice(top + 1, bottom);
  const mark = /^([❯!])( |$)/.exec(rows[0] ?? '')?.[1];
  if (!mark) return undefined;
  const text = rows.map((row) => row.slice(2).replace(/ *┃$/, '')).join('\n');
  return { draft: mark === '!' ? `!${text}` : text };
}

/** The inside of the frame that ends the screen. Its top may have scrolled off. */
function framedRows(lines: string[]): string[] {
  const bottom = lines.findLastIndex((line) => line !== '');
  if (!/^╰─+╯$/.test(lines[bottom] ?? '')) return [];
  const top = lines.findLastIndex((line, index) => index < bottom && !line.startsWith('│'));
  return lines.slice(top + 1, bottom).map((line) => line.replace(/^│ ?| *│$/g, ''));
}

function readMenu(rows: string[]): Menu | undefined {
  const first = rows.findLastIndex((row) => OPTION.exec(row)?.[2] === '1');
  const end = rows.indexOf('', first);
  const options = rows.slice(first, end === -1 ? undefined : end);
  if (first === -1 || !options.some((row) => row.startsWith('❯'))) return undefined;
  const labels: string[] = [];
  for (const row of options) {
    const [, , number, label = ''] = OPTION.exec(row) ?? [];
    labels.push(Number(number) === labels.length + 1 ? label : `${labels.pop()} ${row.trim()}`);
  }
  const text = rows.slice(0, first).flatMap((row) => row.replace(/^[╭╰]?─+[╮╯]?$|^│|│$/g, '').trim() || []);
  return { text: text.join('\n'), labels };
}

export function readScreen(screen: Screen): Reading {
  const lines = withoutSidebar(screen.lines);
  const framed = framedRows(lines);
  if (framed.length) return { menu: readMenu(framed) };
  // A list's search field is drawn like the composer. Its rows have no keys, so it can only be closed.
  const footer = lines.slice(lines.findLastIndex((line) => RULE.test(line)) + 1).slice(-MAX_FOOTER_ROWS);
  const hints = footer.join(' ').replace(/\s+/g, ' ').trim();
  return LIST_HINTS.test(hints) ? { menu: { text: hints, labels: [] } } : { composer: readComposer(lines, screen.cursor) };
}
