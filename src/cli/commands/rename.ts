import { type Command, outcome } from '../command.js';

export const rename: Command<[string, string]> = {
  usage: 'rename <key> <new>',
  summary: 'Give a session another name, under the same agent',
  examples: ['rename run-3f9a01c2d4 login'],
  run: async ({ client, target }, [key, newKey]) =>
    outcome(await client.call('sessions.patch', { ...target(key), newKey }), { text: ({ address }) => `Renamed to ${address}` }),
};
