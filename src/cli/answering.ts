// Offers a dialog's options in place, on a terminal.
import type { Params } from '../protocol/methods.js';
import type { Dialog, DialogOption } from '../protocol/types.js';
import { printable } from './style.js';
import type { Terminal } from './terminal.js';
import { dialogText } from './views.js';

export type Choice = Pick<Params<'dialogs.respond'>, 'decision' | 'options' | 'texts'>;

/** The options that a line names, by id, by their number within the question, or by y and n. */
function optionsIn(line: string, options: DialogOption[]): string[] | undefined {
  const named = (word: string) => {
    const decision = /^y(es)?$/i.test(word) ? 'allow' : /^no?$/i.test(word) ? 'deny' : 'neither';
    return options.find((option) => option.id === word || option.id.endsWith(`.${word}`) || option.decision === decision)?.id;
  };
  const ids = line.split(/[\s,]+/).map(named);
  return ids.every((id) => id !== undefined) ? ids : undefined;
}

/** Undefined if the person leaves it open, or `signal` says that it has closed. */
export async function askPerson(terminal: Terminal, seen: Dialog, signal?: AbortSignal): Promise<Choice | undefined> {
  const dialog = printable(seen);
  const choice = { options: [] as string[], texts: [] as string[] };
  for (const question of dialog.questions ?? [undefined]) {
    terminal.say(dialogText(question ? { ...dialog, questions: [question] } : dialog, terminal.style));
    const words = question ? ', or your own words' : dialog.acceptsText ? ', or "no" and a reason' : '';
    for (;;) {
      const line = await terminal.ask(`An option${words} (Enter leaves it open): `, signal);
      if (!line) return undefined;
      const ids = optionsIn(line, (question ?? dialog).options);
      const text = question ? line : dialog.acceptsText ? /^(?:no|deny)[,:]?\s+(.+)/i.exec(line)?.[1] : undefined;
      if (ids && (ids.length === 1 || question?.multiSelect)) choice.options.push(...ids);
      else if (!ids && text) choice.texts.push(text);
      else if (/^(no?|deny)$/i.test(line)) return { decision: 'deny' };
      else continue;
      break;
    }
  }
  return choice;
}
