import { expect, test } from 'vitest';
import { readKeyboard } from './keyboard.js';

const paste = '\x1b[200~a\x02d\nb\x1b[201~';

test.each([
  ['keys pass', 'a😀\r\x1b', { inputs: ['a😀\r\x1b'] }],
  ['Ctrl-b d detaches, and what follows is not typed', 'a\x02db', { inputs: ['a'], detach: true }],
  ['Ctrl-b waits for its key', 'a\x02', { inputs: ['a'], unfinished: '\x02' }],
  ['Ctrl-b twice is one, and with another key nothing', '\x02\x02d\x02\x1b[Ae', { inputs: ['\x02', 'd', 'e'] }],
  ['a paste is one piece, whatever it holds', `x${paste}y`, { inputs: ['x', paste, 'y'] }],
  ['a paste waits for its end', paste.slice(0, -2), { inputs: [], unfinished: paste.slice(0, -2) }],
])('%s', (_rule, text, expected) => expect(readKeyboard(text)).toEqual({ detach: false, unfinished: '', ...expected }));
