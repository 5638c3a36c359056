import { SignalboxError } from '../../protocol/errors.js';
import { askPerson, type Choice } from '../answering.js';
import { type Command, type Context, outcome } from '../command.js';
import { repeated } from '../options.js';
import { printable } from '../style.js';
import { dialogNote, dialogText, sessionLine } from '../views.js';

/** With no dialog id, the person must see which dialog they answer. */
async function confirmed({ client, target, terminal }: Context, key: string, given: Choice) {
  const { address, dialog, state } = await client.call('sessions.get', target(key));
  if (!dialog) throw new SignalboxError('stale-dialog', `${address} has no dialog open: it is ${state}.`);
  if (!terminal.interactive) {
    const hint = `The open one is ${dialog.id}; \`signalbox status\` shows it.`;
    throw new SignalboxError('usage', 'Without a terminal, --dialog must say which dialog is answered.', hint);
  }
  terminal.say(`${terminal.style.bold(printable(address))} asks:`);
  const words = [given.decision, given.options, given.texts].flat().filter(Boolean).join(', ');
  if (words) {
    terminal.say(dialogText(printable(dialog), terminal.style));
    await terminal.confirm(`Answer "${words}"?`);
  }
  const choice = words ? given : await askPerson(terminal, dialog);
  if (!choice) throw new SignalboxError('cancelled', 'Nothing was answered.');
  return { key: address, dialogId: dialog.id, ...choice };
}

export const respond: Command<[string, string?], { option?: string[]; text?: string[]; dialog?: string }> = {
  usage: 'respond <key> [allow|deny]',
  summary: 'Answer a dialog',
  options: [
    ['--dialog <id>', 'the dialog; on a terminal it may be left out'],
    ['--option <id>', 'choose an option; repeatable', repeated],
    ['--text <text>', 'answer a question in words, or say why not; repeatable', repeated],
  ],
  examples: [
    'respond fix allow --dialog 3f9a01c2',
    'respond fix deny --text "use the staging database"',
    'respond fix --option 1.2 --option 2.1 --option 2.3',
  ],
  async run(context, [key, decision], { option: options, text: texts, dialog: dialogId }) {
    if (decision !== undefined && decision !== 'allow' && decision !== 'deny') {
      throw new SignalboxError('usage', `"${decision}" is neither allow nor deny.`, 'For anything else, use --option or --text.');
    }
    const choice: Choice = { decision, options, texts };
    const params =
      dialogId === undefined ? await confirmed(context, key, choice) : { ...context.target(key), dialogId, ...choice };
    return outcome(await context.client.call('dialogs.respond', params), {
      text: (session, style) => `Answered. ${sessionLine(session, style)}`,
      note: ({ address, dialog }, style) => (dialog ? dialogNote(address, dialog, style) : ''),
    });
  },
};
