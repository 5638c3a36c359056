import { type Command, outcome } from '../command.js';
import { count } from '../options.js';
import { messageText } from '../views.js';

export const log: Command<[string], { all?: boolean; limit?: number }> = {
  usage: 'log <key>',
  summary: "Print a session's conversation",
  options: [
    ['--all', 'its earlier conversations too'],
    ['--limit <n>', 'only the last n messages', count],
  ],
  examples: ['log fix', 'log fix --all --json'],
  run: async ({ client, target }, [key], { all, limit }) =>
    outcome(await client.call('chat.history', { ...target(key), all, limit }), {
      note: (messages) => (messages.length ? '' : 'No messages yet.'),
      text: (messages, style) =>
        messages
          .flatMap((message, index) => {
            const begins = all && message.conversationId !== messages[index - 1]?.conversationId;
            return [
              ...(begins ? [`\n${style.bold(`conversation ${message.conversationId}`)}`] : []),
              messageText(message, style),
            ];
          })
          .join('\n')
          .replace(/^\n/, ''),
    }),
};
