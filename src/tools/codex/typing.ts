// Slash commands belong to the terminal UI, so they alone are pasted.
import { bracketed, KEY } from '../../terminal/keys.js';
import type { Handover } from '../tool.js';

/** A slash command may take this long to open its menu or begin its work. */
const COMMAND_SETTLE_MS = 500;

export const changesThread = (command: string) => /^\/(new|clear|fork|resume +\S+)(\s|$)/.test(command);

/** `discard` says that the draft is text of ours. */
export function commandHandover(text: string, draft: string, discard: boolean): Handover {
  if (!text.startsWith('/')) return { kind: 'refuse', reason: 'unsupported', detail: 'A command must begin with "/".' };
  if (draft && !discard) return { kind: 'refuse', reason: 'draft', detail: 'A command needs the composer, which holds a draft.' };
  // Each line takes one Ctrl-U, and its line end another. Ctrl-C would end the tool if the composer were empty after all.
  const room = draft ? KEY.ctrl('e') + KEY.ctrl('u').repeat(2 * draft.split('\n').length) : '';
  // The space closes the list of completions, where Enter would pick some other command.
  const keys = room + bracketed(`${text.trimEnd()} `);
  return { kind: 'paste', keys, submit: KEY.enter, typed: { settleMs: COMMAND_SETTLE_MS } };
}

export function isDraft(text: string, draft: string): boolean {
  const placeholder = `[Pasted Content ${[...text.trimEnd()].length + 1} chars]`;
  const squeeze = (value: string) => value.replace(/\s/g, '');
  return draft.trim() !== '' && [text, placeholder].some((form) => squeeze(form) === squeeze(draft));
}
