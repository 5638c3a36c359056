// What goes in through the keyboard: commands, and a prompt whose request never arrived. Pure.
import { bracketed, KEY } from '../../terminal/keys.js';
import type { Handover, Paste, Prompt } from '../tool.js';

/** A slash command may take this long to open its dialog or begin its work. */
const COMMAND_SETTLE_MS = 500;
/** Text that the composer would run, exit on, or turn into an attachment. */
const INTERCEPTED = /^\s*([/!]|(exit|quit|:q)\s*$)|\.(png|jpe?g|gif|webp|avif|svg|pdf)['"]?\s*$/i;

/** Only the composer changes a prompt, and only at its ends. */
export const normalise = (text: string) => text.trim();

export function commandOf(text: string, draft: string, discard: boolean): Handover {
  if (!text.startsWith('/')) return { kind: 'refuse', reason: 'unsupported', detail: 'A command must begin with "/".' };
  if (draft && !discard)
    return { kind: 'refuse', reason: 'draft', detail: 'A command is typed, and the composer holds a draft.' };
  // The composer folds a paste of three lines or 150 characters into a placeholder, behind which it sees no command.
  const pieces = text.trimEnd().match(/[^\n]{1,60}\n?|\n/gu) ?? [];
  const keys = (draft ? KEY.ctrl('c') : '') + pieces.map(bracketed).join('');
  return { kind: 'paste', keys, submit: KEY.enter, typed: { settleMs: COMMAND_SETTLE_MS } };
}

/** Undefined where a paste would not do just what the request does. */
export function pasteOf({ text, steer, images }: Prompt, draft: string): Paste | undefined {
  if (draft || steer || images.length || INTERCEPTED.test(text)) return undefined;
  // The space keeps Enter from completing "@fi".
  return { kind: 'paste', keys: bracketed(`${text} `) + KEY.enter };
}

export function shows({ text }: Prompt, draft: string): boolean {
  const squeeze = (value: string) => value.replace(/\s/g, '');
  return squeeze(draft) === squeeze(text);
}
