import { SignalboxError } from '../../protocol/errors.js';
import type { Target } from '../../protocol/keys.js';
import { type Command, type Context, outcome } from '../command.js';
import { erasedHow, erasedOn, labelOf, stayedNotes } from '../erasing.js';

/** Asks if something would be lost for good. The deletion is then tied to the session that the person was asked about. */
async function confirmed({ client, terminal }: Context, target: Target, transcript: boolean): Promise<Target & { ifId: string }> {
  const { id, address, host, state, conversationId } = await client.call('sessions.get', target);
  if (terminal.interactive && (transcript || state === 'working' || state === 'waiting')) {
    const mode =
      transcript &&
      conversationId &&
      (await client.call('history.get', { host, ref: conversationId }).then(
        ({ row }) => row.deletion.mode,
        () => 'permanent' as const,
      ));
    await terminal.confirm(
      `Delete ${address}, which is ${state}?${mode ? ` Its transcripts will be ${erasedOn(mode, await labelOf(client, host))}.` : ''}`,
    );
  } else if (transcript) {
    throw new SignalboxError('usage', `Deleting the transcripts of ${address} must be confirmed.`, 'Add --yes.');
  }
  return { key: address, ifId: id };
}

export const rm: Command<[string], { transcript?: boolean; yes?: boolean }> = {
  usage: 'rm <key>',
  summary: 'End the tool and delete the session',
  options: [
    ['--transcript', 'delete its conversations too'],
    ['-y, --yes', 'do not ask'],
  ],
  examples: ['rm fix', 'rm fix --transcript --yes'],
  async run(context, [key], { transcript = false, yes }) {
    const target = yes ? context.target(key) : await confirmed(context, context.target(key), transcript);
    return outcome(await context.client.call('sessions.delete', { ...target, deleteTranscript: transcript }), {
      text: ({ address, deleted: { length }, mode }) =>
        `Deleted ${address}${length ? `; ${length === 1 ? 'its transcript was' : `its ${length} transcripts were`} ${erasedHow(mode)}` : ''}`,
      note: ({ kept, stayed }) =>
        [...kept.map(({ conversationId, why }) => `Kept conversation ${conversationId}: ${why}.`), ...stayedNotes(stayed)].join(
          '\n',
        ),
    });
  },
};
