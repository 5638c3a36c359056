// Reads Codex's screen: the title that we ask it for, the composer, and the menus that the app server knows nothing of.
import { lastLines, type Screen, spansOf } from '../../terminal/screen.js';

export interface Menu {
  text: string;
  labels: string[];
  /** The index under the pointer; -1 if there are no options. */
  selected: number;
}

export interface Reading {
  /** `thread` is as much of the thread's id as the title has room for. */
  title?: { runState: string; thread: string } | undefined;
  composer?: { draft: string } | undefined;
  menu?: Menu | undefined;
}

const TITLE = /^(\w+) \| ([0-9a-f-]{29,36})(?:\.\.\.)?$/;
const RULE = /^─{3,}/;
const PROMPT_MARK = /^[›»!]( |$)/;
const OPTION = /^\s*([›>] )?\s*(\d+)\. (.*)$/;
/** What a menu says about its keys, on its last row. */
const KEY_HINT = /\benter\b.*\b(continue|confirm|select)\b/i;
const CLOSE_HINT = /\besc (to )?close$/;

const typedPart = (styled: string) =>
  spansOf(styled)
    .map(({ text, dim }) => (dim ? '' : text))
    .join('');

/** The composer is the framed part that has the cursor. Beside a side conversation or the list of agents, it has not. */
function readComposer({ lines, styled, cursor, width }: Screen): Reading['composer'] {
  const isRule = (line: string) => RULE.test(line) && line.length >= width - 1 && !line.includes('│');
  const top = lines.findLastIndex((line, index) => index < cursor.y && isRule(line));
  const bottom = lines.findIndex((line, index) => index > cursor.y && isRule(line));
  const first = lines[top + 1] ?? '';
  if (top === -1 || bottom === -1 || !PROMPT_MARK.test(first)) return undefined;
  const rows = styled.slice(top + 1, bottom).map((row) => typedPart(row).slice(2).trimEnd());
  const blank = rows.length === 1 && !rows[0] && cursor.x > 2 ? ' ' : '';
  return { draft: (first.startsWith('!') ? '!' : '') + rows.join('\n') + blank };
}

/** A panel, such as that of `/status`, has nothing to choose and waits to be closed. */
function readPanel(lines: string[]): Menu | undefined {
  if (!CLOSE_HINT.test(lastLines(lines, 1).join())) return undefined;
  const rows = lines.slice(lines.findLastIndex((line) => /^\S/.test(line)) + 1).flatMap((line) => line.trim() || []);
  return { text: rows.join('\n'), labels: [], selected: -1 };
}

function readMenu(lines: string[]): Menu | undefined {
  const start = lines.findLastIndex((line) => OPTION.exec(line)?.[2] === '1');
  if (start === -1 || !KEY_HINT.test(lastLines(lines, 1).join())) return readPanel(lines);
  const options = lines.slice(start).flatMap((line) => {
    const [, pointer, , label] = OPTION.exec(line) ?? [];
    return label === undefined ? [] : [{ label: label.replace(/\s{2,}.*/, ''), pointed: pointer !== undefined }];
  });
  const selected = options.findIndex(({ pointed }) => pointed);
  if (selected === -1) return undefined;
  // Its own text is indented, and begins after two empty rows or a row of the conversation.
  const above = lines.slice(0, start);
  const end = above.findLastIndex((line) => line !== '');
  const from = above.findLastIndex((line, n) => n < end && (/^\S/.test(line) || (line === '' && !above[n - 1])));
  const text = above.slice(from + 1).flatMap((line) => line.trim() || []);
  return { text: text.join('\n'), labels: options.map(({ label }) => label), selected };
}

export function readScreen(screen: Screen): Reading {
  const [, runState, thread] = TITLE.exec(screen.title) ?? [];
  const composer = readComposer(screen);
  return {
    title: runState && thread ? { runState, thread } : undefined,
    composer,
    menu: composer ? undefined : readMenu(screen.lines),
  };
}
