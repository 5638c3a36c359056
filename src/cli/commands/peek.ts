import { type Command, outcome } from '../command.js';

export const peek: Command<[string]> = {
  usage: 'peek <key>',
  summary: "Print a session's screen",
  examples: ['peek fix'],
  run: async ({ client, target }, [key]) =>
    outcome(await client.call('terminal.peek', target(key)), {
      text: ({ lines }) =>
        lines
          .join('\n')
          .replace(/\n{3,}/g, '\n\n')
          .replace(/^\n+/, ''),
    }),
};
