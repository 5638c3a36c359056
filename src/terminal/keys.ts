// The bytes that a keyboard sends. They go through a paste buffer, since copy mode would swallow `send-keys`.
import { PASTE } from '../protocol/paint.js';
import { type Command, script } from './control.js';

export const KEY = {
  enter: '\r',
  escape: '\x1b',
  up: '\x1b[A',
  down: '\x1b[B',
  ctrl: (letter: string) => String.fromCharCode(letter.charCodeAt(0) & 0x1f),
};

/** We write the markers ourselves: tmux leaves them out in copy mode, and until the program has asked for them. */
export const bracketed = (text: string) => `${PASTE.start}${text}${PASTE.end}`;

/** It is set and pasted in one step, so one name serves every pane. */
const BUFFER = 'pressed';

/** Types a person's keys. A viewer marks every paste, and tmux, which knows whether the program wants that, marks it again. */
export function pressCommands(keys: string, pane: string, pasteFlags: string[]): Command[] {
  const paste = (...flags: string[]) => ['paste-buffer', '-d', ...pasteFlags, ...flags, '-b', BUFFER, '-t', pane];
  const load = (text: string) => ['set-buffer', '-b', BUFFER, '--', text];
  if (keys.startsWith(PASTE.start) && keys.endsWith(PASTE.end)) {
    // An escape could end the paste early, and the rest would be run as keys.
    const text = keys.slice(PASTE.start.length, -PASTE.end.length).replace(/[\0\x1b]/g, '');
    const inCopyMode = script(load(bracketed(text)), paste());
    return text ? [['if', '-F', '-t', pane, '#{pane_in_mode}', inCopyMode, script(load(text), paste('-p'))]] : [];
  }
  // No argument can hold a NUL.
  return keys.split(/(\0+)/).flatMap((part) => {
    if (part.startsWith('\0')) return [['send-keys', '-t', pane, '-N', `${part.length}`, '-H', '0']];
    return part ? [load(part), paste()] : [];
  });
}
