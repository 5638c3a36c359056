// The bytes that a keyboard sends. They go through a paste buffer, since copy mode would swallow `send-keys`.

export const KEY = {
  enter: '\r',
  escape: '\x1b',
  up: '\x1b[A',
  down: '\x1b[B',
  ctrl: (letter: string) => String.fromCharCode(letter.charCodeAt(0) & 0x1f),
};

/** We write the markers ourselves: tmux leaves them out in copy mode, and until the program has asked for them. */
export const bracketed = (text: string) => `\x1b[200~${text}\x1b[201~`;
