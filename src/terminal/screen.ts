import { constants } from 'node:os';

/** What a pane shows at one moment. */
export interface Screen {
  /** The visible rows, without styles or trailing spaces. */
  lines: string[];
  /** The same rows with their SGR sequences. */
  styled: string[];
  cursor: { x: number; y: number };
  width: number;
  title: string;
  /** The name of the foreground process. */
  command: string;
  /** When a person last pressed a key, or 0. For one who is attached to tmux, it is to the second. */
  typedAt: number;
  /** Whether someone is attached to tmux. Unlike a live terminal's, their keys do not wait for the input lock. */
  attended: boolean;
}

const STYLE = /\x1b\[([\d;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]/g;

export const unstyled = (line: string) => line.replace(STYLE, '').replace(/(?<! ) +$/, '');

export interface Span {
  text: string;
  dim: boolean;
  inverse: boolean;
}

/** One styled row as runs of text. Placeholders differ from drafts only by their style. */
export function spansOf(line: string): Span[] {
  const spans: Span[] = [];
  const style = { dim: false, inverse: false };
  line.split(STYLE).forEach((part: string | undefined, index) => {
    if (part === undefined) return;
    if (index % 2 === 0) {
      if (part) spans.push({ text: part, ...style });
      return;
    }
    // The numbers of a colour are not attributes.
    for (const code of part.replace(/\b[345]8;(5;\d+|2(;\d+){3})/g, 'colour').split(';')) {
      if (['', '0', '2', '22'].includes(code)) style.dim = code === '2';
      if (['', '0', '7', '27'].includes(code)) style.inverse = code === '7';
    }
  });
  return spans;
}

/** The last rows that hold text. */
export const lastLines = (lines: string[], count = 15) => lines.filter((line) => line.trim()).slice(-count);

/** tmux 3.2 writes a line of its own into a dead pane, and names the signal that killed it nowhere else. */
export function withoutEpitaph(lines: string[]): { lines: string[]; signal?: number } {
  const last = lines.findLastIndex(Boolean);
  const [, how, code = ''] = /^Pane is dead \((status|signal) (\w+), /.exec(lines[last] ?? '') ?? [];
  if (!how) return { lines };
  // The BSDs and macOS give its name.
  const signal = Number(code) || constants.signals[`SIG${code.toUpperCase()}` as NodeJS.Signals];
  return { lines: lines.slice(0, last), signal: how === 'signal' ? signal : undefined };
}
