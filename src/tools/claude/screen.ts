// Reads Claude Code's screen: the composer, and the menus that no hook describes.
import { type Screen, spansOf } from '../../terminal/screen.js';

export interface Composer {
  draft: string;
  /** Ctrl-S would not bring this draft back. */
  pinned: boolean;
  /** Only the end of the draft is on screen. */
  scrolled: boolean;
}

export interface Menu {
  text: string;
  labels: string[];
  /** The index under the pointer; -1 while the menu takes no keys. */
  selected: number;
}

export interface Reading {
  composer?: Composer | undefined;
  /** What stands under the last rule above the composer, or in its place. It is a dialog only if something else says so. */
  panel?: Menu | undefined;
}

const RULE = /^[─▔]{3,}/;
/** Rows of the conversation have an ordinary space after the mark. */
const PROMPT_MARK = /^[❯!]\u00a0/;
const NUMBERED = /^\s*(?:[❯↑↓]\s+)?(\d+)\.\s+(.*)$/;
const POINTER = /^\s*❯ /;

/** A row without its dim placeholder or suggestion, whose first letter is drawn as the cursor. */
function typedPart(styled: string): string {
  const spans = spansOf(styled);
  return spans.map((span, index) => (span.dim || (span.inverse && spans[index + 1]?.dim) ? '' : span.text)).join('');
}

function readComposer({ lines, styled, cursor }: Screen, top: number, bottom: number): Composer | undefined {
  const scrolled = /↑ \d+ more/.test(lines[top] ?? '');
  const first = lines[top + 1] ?? '';
  // While the footer, a search or a list has the keyboard, the cursor is elsewhere.
  if (!(scrolled || PROMPT_MARK.test(first)) || cursor.y <= top || cursor.y >= bottom) return undefined;
  const rows = styled.slice(top + 1, bottom).map((row) => typedPart(row).slice(2).trimEnd());
  const blank = rows.length === 1 && !rows[0] && cursor.x > 2 ? ' ' : '';
  const draft = (first.startsWith('!') ? '!' : '') + rows.join('\n') + blank;
  const stashed = lines.some((line, index) => (index === top - 1 || index > bottom) && /\bstashed\b/i.test(line));
  return { draft, scrolled, pinned: draft !== '' && (stashed || /^\s*[/!]/.test(draft)) };
}

function readPanel(rows: string[]): Menu {
  const textOf = (part: string[]) => part.flatMap((row) => row.replace(/^\s*╌+$/, '').trim() || []).join('\n');
  const pointer = rows.findLastIndex((row) => POINTER.test(row));
  const start = rows.findLastIndex((row) => NUMBERED.exec(row)?.[1] === '1');
  if (start !== -1 && (pointer === -1 || NUMBERED.test(rows[pointer] ?? ''))) {
    const options = rows.slice(start).filter((row) => NUMBERED.test(row));
    return {
      text: textOf(rows.slice(0, start)),
      labels: options.map((row) => NUMBERED.exec(row)?.[2]?.replace(/\s{2,}/g, ' ') ?? ''),
      selected: options.findIndex((row) => POINTER.test(row)),
    };
  }
  if (pointer === -1) return { text: textOf(rows), labels: [], selected: -1 };
  // Options without numbers are the rows around the pointer that begin in its label's column.
  const column = (rows[pointer]?.indexOf('❯') ?? 0) + 2;
  let [from, to] = [pointer, pointer + 1];
  while (rows[from - 1]?.search(/\S/) === column) from--;
  while (rows[to]?.search(/\S/) === column) to++;
  return {
    text: textOf(rows.slice(0, from)),
    labels: rows.slice(from, to).map((row) => row.slice(column)),
    selected: pointer - from,
  };
}

export function readScreen(screen: Screen): Reading {
  const { lines } = screen;
  const rules = lines.flatMap((line, index) => (RULE.test(line) ? [index] : []));
  const [top, bottom] = [rules.at(-2), rules.at(-1)];
  const framed = top !== undefined && bottom !== undefined && PROMPT_MARK.test(lines[top + 1] ?? '');
  const panelTop = framed ? rules.at(-3) : bottom;
  return {
    composer: top === undefined || bottom === undefined ? undefined : readComposer(screen, top, bottom),
    panel: panelTop === undefined ? undefined : readPanel(lines.slice(panelTop + 1, framed ? top : undefined)),
  };
}
