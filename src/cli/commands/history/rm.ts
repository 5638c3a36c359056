import { SignalboxError } from '../../../protocol/errors.js';
import { type Command, type Context, outcome } from '../../command.js';
import { erasedHow, stayedNotes } from '../../views.js';

/** Returns the ref of the very conversation that the person was asked about. */
async function confirmed({ client, terminal, scope: { host } }: Context, ref: string): Promise<string> {
  const { row } = await client.call('history.get', { host, ref });
  const { refused, mode } = row.deletion;
  if (refused) throw new SignalboxError(refused.code, refused.message, refused.hint);
  const what = `"${row.title}" (${row.tool}, on ${row.host}) will be ${erasedHow(mode)}.`;
  if (!terminal.interactive) throw new SignalboxError('usage', `${what} That must be confirmed.`, 'Add --yes.');
  await terminal.confirm(`${what} Go on?`);
  return row.ref;
}

export const historyRm: Command<[string], { yes?: boolean }> = {
  usage: 'history rm <ref>',
  summary: 'Delete a stored conversation, and all that belongs to it',
  options: [['-y, --yes', 'do not ask']],
  examples: ['history rm REF'],
  async run(context, [given], { yes }) {
    const ref = yes ? given : await confirmed(context, given);
    return outcome(await context.client.call('history.delete', { host: context.scope.host, ref }), {
      text: ({ conversationId, mode }) => `The conversation ${conversationId} was ${erasedHow(mode)}.`,
      note: ({ stayed }) => stayedNotes(stayed).join('\n'),
    });
  },
};
