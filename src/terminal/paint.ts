// The bytes that bring a terminal, whatever it showed, to what a pane shows.

import { drawingOf } from '../protocol/drawing.js';
import type { TerminalSize } from '../protocol/methods/terminal.js';
import { PLAIN_MODES, sizeMark } from '../protocol/paint.js';
import { capture } from './capture.js';
import { type Command, unescaped } from './control.js';

const MODES = {
  keypad_cursor_flag: 1,
  origin_flag: 6,
  wrap_flag: 7,
  cursor_flag: 25,
  mouse_standard_flag: 1000,
  mouse_button_flag: 1002,
  mouse_all_flag: 1003,
  mouse_sgr_flag: 1006,
};
const FIELDS = [
  ...(['pane_width', 'pane_height', 'history_size', 'cursor_x', 'cursor_y', 'insert_flag', 'keypad_flag'] as const),
  ...(['alternate_on', 'alternate_saved_x', 'alternate_saved_y', 'scroll_region_upper', 'scroll_region_lower'] as const),
  ...(Object.keys(MODES) as (keyof typeof MODES)[]),
];
type State = Record<(typeof FIELDS)[number], number>;

export interface Paint {
  size: TerminalSize;
  /** As latin1. */
  bytes: string;
  /** The start of a sequence that the tool is in the middle of. */
  unfinished: string;
}

export const paintCommands = (pane: string, scrollback: number): Command[] => [
  ['display', '-p', '-t', pane, FIELDS.map((field) => `#{${field}}`).join(' ')],
  ...capture(pane, '-P', '-C'),
  ...capture(pane, '-e', '-N', '-S', `${-scrollback}`),
  // The main screen, while the alternate one covers it.
  ...capture(pane, '-e', '-N', '-a', '-q'),
];

const moveTo = (x: number, y: number) => `\x1b[${y + 1};${x + 1}H`;
const page = (rows: string[]) => `\x1b[H\x1b[J${drawingOf(Buffer.from(rows.join('\r\n')).toString('latin1')).drawing}\x1b[m\x0f`;

/** From the output of `paintCommands`. */
export function paintOf([fields = '', pending = '', ...rows]: string[], scrollback: number): Paint {
  const state = Object.fromEntries(fields.split(' ').map((value, n) => [FIELDS[n], Number(value)])) as State;
  const size = { cols: state.pane_width, rows: state.pane_height };
  const above = rows.splice(0, Math.min(scrollback, state.history_size));
  const shown = rows.splice(0, size.rows);
  const modes = Object.entries(MODES).flatMap(([flag, mode]) => (state[flag as keyof State] ? `\x1b[?${mode}h` : []));
  const parts = [
    // tmux marks line-drawing characters by shifting to the second character set.
    `${sizeMark(size)}${PLAIN_MODES}\x1b[?25l\x1b)0`,
    page([...above, ...(state.alternate_on ? rows : shown)]),
    state.alternate_on && `${moveTo(state.alternate_saved_x, state.alternate_saved_y)}\x1b[?1049h${page(shown)}`,
    `\x1b[${state.scroll_region_upper + 1};${state.scroll_region_lower + 1}r\x1b[?7l${modes.join('')}\x1b[?2004h`,
    state.insert_flag && '\x1b[4h',
    state.keypad_flag && '\x1b=',
    moveTo(state.cursor_x, state.cursor_y - (state.origin_flag ? state.scroll_region_upper : 0)),
  ];
  return { size, bytes: parts.filter(Boolean).join(''), unfinished: unescaped(pending) };
}
