import { type Command, outcome } from '../command.js';

export const label: Command<[string, string]> = {
  usage: 'label <key> <text>',
  summary: 'Give a session a label; an empty one clears it',
  examples: ['label fix "flaky login test"'],
  run: async ({ client, target }, [key, text]) =>
    outcome(await client.call('sessions.patch', { ...target(key), label: text }), {
      text: (session) => `${session.address} ${session.label ? `is labelled "${session.label}"` : 'has no label'}`,
    }),
};
