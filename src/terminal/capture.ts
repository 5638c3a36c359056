// Reads a pane through a buffer. Before 3.6, `capture-pane -p` leaks all that it prints to a control client.
import type { Command } from './control.js';

/** It is filled, shown and deleted in one step, so one name serves every pane. */
const BUFFER = 'captured';

const through = (text: string, ...commands: Command[]): Command[] => [
  ['set-buffer', '-b', BUFFER, text],
  ...commands,
  ['show-buffer', '-b', BUFFER],
  ['delete-buffer', '-b', BUFFER],
];

/** An empty capture leaves the buffer as it was, and so gives one empty line. */
export const capture = (pane: string, ...flags: string[]) => through('\n', ['capture-pane', '-b', BUFFER, '-t', pane, ...flags]);

/** Shows one backslash. A tmux that escapes what it shows, as 3.2 and 3.3 do, gives two. */
export const ESCAPE_PROBE = through('\\');

/** A buffer's lines, from what `show-buffer` printed. */
export function bufferLines(printed: string[], escaped: boolean): string[] {
  const lines = printed.length > 1 && printed.at(-1) === '' ? printed.slice(0, -1) : printed;
  const plain = (_: string, code: string) => (code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : code);
  return escaped ? lines.map((line) => line.replace(/\\([0-7]{3}|.)/g, plain)) : lines;
}
