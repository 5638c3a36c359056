// Keeps, of a pane's output, what draws. tmux has answered the tool's queries already, so a viewer's own answers would
// arrive as keys; and a viewer's clipboard, title and window are not the tool's to change.
// Bytes are held as latin1 strings, since a chunk may end inside a character.

/** Private modes that a paint can restore. Bracketed paste is not one: it stays on in the viewer. */
const MODES = new Set([1, 6, 7, 25, 47, 1000, 1002, 1003, 1006, 1047, 1049, 2026].map(String));

const STRING = /\x1b[\]P^_Xk][^\x07\x18\x1a\x1b]*/.source;
const CSI = /\x1b\[[0-?]*[ -/]*/.source;
/** The last three are ENQ and, in UTF-8, the C1 controls. */
const SEQUENCE = new RegExp(`${STRING}\\x07?|${CSI}[@-~]?|\\x1b[ -/]*[0-~]?|\\x05|\\xc2(?![\\xa0-\\xbf])[\\x80-\\x9f]?`, 'g');
const UNFINISHED = new RegExp(`(?:(${STRING})|${CSI}|\\x1b[ -/]*|\\xc2)$`);
const DRAWS = /^\x1b(?:\[[\d;:]*[@A-MPSTXZ`bdfgmrsu]|\[4[hl]|\[\d? q|[78=>DEHM]|[()][0B])$/;
/** tmux discards a longer sequence too. */
const LONGEST_SEQUENCE = 128;

function kept(sequence: string): string {
  if (sequence.length > LONGEST_SEQUENCE) return '';
  if (DRAWS.test(sequence)) return sequence;
  if (sequence === '\x1bc') return '\x1b[r\x1b[m\x1b(B\x1b[H\x1b[2J';
  const [, modes = '', how] = /^\x1b\[\?([\d;]+)([hl])$/.exec(sequence) ?? [];
  return modes
    .split(';')
    .map((mode) => (MODES.has(mode) ? `\x1b[?${mode}${how}` : ''))
    .join('');
}

/** `unfinished` is short, and belongs in front of the next bytes. */
export function drawingOf(bytes: string): { drawing: string; unfinished: string } {
  const [tail = '', string] = UNFINISHED.exec(bytes) ?? [];
  return {
    drawing: bytes.slice(0, bytes.length - tail.length).replace(SEQUENCE, kept),
    unfinished: tail.slice(0, string ? 2 : LONGEST_SEQUENCE),
  };
}
