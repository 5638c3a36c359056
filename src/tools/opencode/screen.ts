// Reads OpenCode's screen: the composer, and whether it stands on the home screen or under a conversation.
import type { Screen } from '../../terminal/screen.js';

export interface Reading {
  /** Present when it has the keyboard. `mode` is its last row, which begins with the name of the agent. */
  composer?: { draft: string; mode: string } | undefined;
  /** On the home screen, the next prompt begins a conversation. Undefined without a composer. */
  page?: 'home' | 'conversation' | undefined;
  working: boolean;
}

const FOOT = /^( *)╹▀{20,}/;
const LOGO = '█▀▀█ █▀▀█ █▀▀█';
const PLACEHOLDER = /^Ask anything(…|\.\.\.)/;
/** The bar and the padding before the text. */
const INDENT = 3;
/** Under a conversation, only the hints follow the composer. */
const HINT_ROWS = 3;

export function readScreen({ lines, cursor }: Screen): Reading {
  const foot = lines.findLastIndex((line) => FOOT.test(line));
  const [rule, margin] = FOOT.exec(lines[foot] ?? '') ?? [];
  if (rule === undefined || margin === undefined) return { working: false };
  const left = margin.length;
  const hints = lines.slice(foot + 1, foot + 1 + HINT_ROWS).map((line) => line.slice(0, rule.length));
  const working = hints.some((line) => /\besc (again to )?interrupt/.test(line));

  // A wide pane has a sidebar on the right. A list of completions sits on top, with less padding.
  const rowAt = (y: number) => (lines[y] ?? '').slice(left, rule.length).trimEnd();
  let top = foot;
  while (/^┃( {2}|$)/.test(rowAt(top - 1))) top--;
  const rows = lines.slice(top, foot).map((_, n) => rowAt(top + n).slice(INDENT));
  const mode = rows.at(-1) ?? '';
  // While a list or a menu has the keyboard, the cursor is elsewhere. In shell mode a prompt would be run.
  const focused = cursor.y > top && cursor.y < foot - 2 && cursor.x >= left + INDENT && cursor.x < rule.length;
  if (!focused || !mode.includes(' · ')) return { working };

  const home = lines.length - 1 - foot > HINT_ROWS && lines.slice(0, top).some((line) => line.includes(LOGO));
  const text = rows.slice(1, -2).join('\n');
  const atStart = cursor.y === top + 1 && cursor.x === left + INDENT;
  const draft = atStart && PLACEHOLDER.test(text) ? '' : text || (atStart ? '' : ' ');
  return { composer: { draft, mode }, page: home ? 'home' : 'conversation', working };
}
