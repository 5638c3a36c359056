import type { Message } from '../../protocol/types.js';
import { type Command, outcome } from '../command.js';
import { count } from '../options.js';
import { clip, indent, type Style } from '../style.js';

function messageText({ kind, role, text, at }: Message, style: Style): string {
  if (kind === 'call' || kind === 'result' || kind === 'note')
    return style.dim(`  ${kind === 'result' ? '↳' : '·'} ${clip(text, 110)}`);
  return `\n${style[role === 'user' ? 'cyan' : 'green'](role)} ${style.dim(new Date(at).toLocaleString('sv'))}\n${indent(text)}`;
}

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
