import { expect, test } from 'vitest';
import { withoutEpitaph } from './screen.js';

test.each([
  ['Pane is dead (signal 9, Sun Mar  1 12:00:00 2026)', { lines: ['hi'], signal: 9 }],
  ['Pane is dead (signal term, Sun Mar  1 12:00:00 2026)', { lines: ['hi'], signal: 15 }],
  ['Pane is dead (status 3, Sun Mar  1 12:00:00 2026)', { lines: ['hi'] }],
  ['bye', { lines: ['hi', 'bye', ''] }],
])("what tmux 3.2 writes into a dead pane gives the signal, and is not the tool's last line: %s", (line, expected) => {
  expect(withoutEpitaph(['hi', line, ''])).toEqual(expected);
});
