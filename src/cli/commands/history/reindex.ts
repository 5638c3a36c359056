import { type Command, outcome } from '../../command.js';
import { hostNote } from '../../views.js';
import { completeIndex, skippedNote } from './shared.js';

export const historyIndex: Command = {
  usage: 'history index',
  summary: 'Wait until the index has read everything; the other commands keep it up by themselves',
  examples: ['history index'],
  run: async (context) =>
    outcome(await completeIndex(context), {
      text: ({ conversations, bytesTotal }) =>
        `The index has ${conversations} conversations, from ${Math.ceil(bytesTotal / 1e6)} MB.`,
      note: (index) => `${skippedNote(index)}\n${hostNote(index.hostErrors)}`.trim(),
    }),
};
