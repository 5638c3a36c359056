// What both ends of a live terminal know of its size and its bytes.
import type { TerminalSize } from './methods/terminal.js';

/** Below this the tools fold or hide the parts of the screen that we read. */
export const MIN_SIZE = { width: 80, height: 24 };
/** More than any display shows. Each cell costs memory in tmux, and time in every look. */
const MAX_SIZE = { width: 1000, height: 500 };

/** The size that a pane takes for a viewer. */
export const fitted = ({ cols, rows }: TerminalSize): TerminalSize => ({
  cols: Math.min(Math.max(cols, MIN_SIZE.width), MAX_SIZE.width),
  rows: Math.min(Math.max(rows, MIN_SIZE.height), MAX_SIZE.height),
});

/** Every paint begins a notification with xterm's own request for a size. No tool's output holds one. */
export const sizeMark = ({ cols, rows }: TerminalSize) => `\x1b[8;${rows};${cols}t`;

export function readSizeMark(data: string): { size?: TerminalSize; rest: string } {
  const [mark, rows, cols] = /^\x1b\[8;(\d{1,4});(\d{1,4})t/.exec(data) ?? [];
  return mark ? { size: { cols: Number(cols), rows: Number(rows) }, rest: data.slice(mark.length) } : { rest: data };
}

/** Undoes all that the bytes of a live terminal can switch on. Unlike a full reset, it keeps the scrollback. */
export const PLAIN_MODES = [
  '\x18\x1b[?1049l\x1b[r\x1b[m\x1b(B\x1b)B\x0f\x1b>\x1b[4l\x1b[0 q\x1b[?7h\x1b[?25h',
  ...[1, 6, 1000, 1002, 1003, 1006, 2004, 2026].map((mode) => `\x1b[?${mode}l`),
].join('');

export const PASTE = { start: '\x1b[200~', end: '\x1b[201~' };
