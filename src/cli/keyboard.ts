// What a person's terminal sends to `attach`: keys, pastes, and tmux's own Ctrl-b d.
import { PASTE } from '../protocol/paint.js';

const PREFIX = '\x02';
/** A whole paste; a paste or a prefix that is not over yet; the prefix and its key; and the keys up to any of those. */
const PIECE = /\x1b\[200~.*?(?:\x1b\[201~|$)|\x02(?:\x1b(?:\[[\d;]*|O)?.|.)?|.+?(?=\x1b\[200~|\x02|$)/gsu;

/** `inputs` are for the pane, each paste in one piece. `unfinished` belongs in front of the next text. */
export function readKeyboard(text: string): { inputs: string[]; detach: boolean; unfinished: string } {
  const inputs: string[] = [];
  for (const [piece] of text.matchAll(PIECE)) {
    if (piece === `${PREFIX}d`) return { inputs, detach: true, unfinished: '' };
    if (piece === PREFIX || (piece.startsWith(PASTE.start) && !piece.endsWith(PASTE.end)))
      return { inputs, detach: false, unfinished: piece };
    if (piece === PREFIX + PREFIX) inputs.push(PREFIX);
    else if (!piece.startsWith(PREFIX)) inputs.push(piece);
  }
  return { inputs, detach: false, unfinished: '' };
}
