// Finds a shell's prompt on its screen.
import { stringWidth } from '../../protocol/width.js';
import type { Screen } from '../../terminal/screen.js';
import type { Observation } from '../tool.js';

/** Up to the first usual prompt sign and its space, or the whole of oh-my-zsh's default prompt. */
const PROMPT = /^(?:➜ +\S+ (?:git:\(.*?\) )?(?:✗ )?|.*?[$#%>❯»λ] )/;
/** An unfinished command waits here for its next line. */
const CONTINUATION = /^[a-z ]*> /;

/** `isShell` says that the foreground process is the session's own shell, and no script or program that it runs. */
export function observeShell({ lines, cursor, width, command }: Screen, isShell: boolean, ready: boolean): Observation {
  const foreground = { source: 'process', says: `${command} is in the foreground` };
  if (!isShell) return { state: ready ? 'working' : 'starting', evidence: [foreground] };

  let top = cursor.y;
  while (!PROMPT.test(`${lines[top]} `) && stringWidth(lines[top - 1] ?? '') >= width) top--;
  const row = lines.slice(top, cursor.y + 1).join('');
  const prompt = PROMPT.exec(`${row} `)?.[0];
  // A folder's name in the prompt may take more or fewer columns than it has characters.
  const column = (cursor.y - top) * width + cursor.x - (prompt ? stringWidth(prompt) - prompt.length : 0);
  if (prompt === undefined || column < prompt.length || CONTINUATION.test(prompt)) {
    return {
      state: ready ? 'unknown' : 'starting',
      interruptible: true,
      evidence: [foreground, { source: 'screen', says: 'no prompt at the cursor' }],
    };
  }
  // What stands far to the right of the cursor is the shell's right-hand prompt.
  const draft = row.padEnd(column).slice(prompt.length, column) + row.slice(column).replace(/ {4,}.*/, '');
  return {
    state: 'idle',
    composer: { draft, pinned: draft !== '' },
    evidence: [foreground, { source: 'screen', says: `a prompt, ${draft ? 'with a draft' : 'empty'}` }],
  };
}

/** What stands between the last echo of a command and the prompt that followed it. */
export function outputAfter(scrollback: string[], command: string): string | null {
  const lines = scrollback.slice(0, scrollback.findLastIndex(Boolean) + 1);
  const typed = command.trimEnd().split('\n');
  const squeeze = (text = '') => text.replace(/\s/g, '');
  const echo = lines.findLastIndex(
    (line) => PROMPT.test(line) && squeeze(line.replace(PROMPT, '')).startsWith(squeeze(typed[0])),
  );
  if (echo === -1) return null;
  // Output that does not end in a line end shares its row with the prompt.
  const prompt = PROMPT.exec(lines[echo] ?? '')?.[0].trimEnd() ?? '';
  const last = lines.at(-1) ?? '';
  const tail = last.endsWith(prompt) ? last.slice(0, -prompt.length) : '';
  return [...lines.slice(echo + typed.length, -1), ...(tail ? [tail] : [])].join('\n');
}
