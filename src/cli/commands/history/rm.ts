import { SignalboxError } from '../../../protocol/errors.js';
import { type Command, type Context, outcome } from '../../command.js';
import { erasedHow, erasedOn, labelOf, stayedNotes } from '../../erasing.js';

/** Returns the ref of the very conversation, on the very machine, that the person was asked about. */
async function confirmed(context: Context, ref: string, yes: boolean): Promise<string> {
  const {
    client,
    terminal,
    scope: { host },
  } = context;
  const { row } = await client.call('history.get', { host, ref });
  const { refused, mode } = row.deletion;
  if (refused) throw new SignalboxError(refused.code, refused.message, refused.hint);
  if (yes) return row.ref;
  const what = `"${row.title}" (${row.tool}) will be ${erasedOn(mode, await labelOf(client, row.host))}.`;
  if (!terminal.interactive) throw new SignalboxError('usage', `${what} That must be confirmed.`, 'Add --yes.');
  await terminal.confirm(`${what} Go on?`);
  return row.ref;
}

export const historyRm: Command<[string], { yes?: boolean }> = {
  usage: 'history rm <ref>',
  summary: 'Delete a stored conversation, and all that belongs to it',
  options: [['-y, --yes', 'do not ask']],
  examples: ['history rm REF'],
  async run(context, [given], { yes = false }) {
    // Only a row that was listed is deleted on another host, so a bare id is looked up first.
    const ref = yes && given.includes(':') ? given : await confirmed(context, given, yes);
    return outcome(await context.client.call('history.delete', { host: context.scope.host, ref }), {
      text: ({ conversationId, mode }) => `The conversation ${conversationId} was ${erasedHow(mode)}.`,
      note: ({ stayed }) => stayedNotes(stayed).join('\n'),
    });
  },
};
