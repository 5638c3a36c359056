import { InvalidArgumentError } from 'commander';
import type { HistoryRow, Message } from '../../../protocol/types.js';
import { type Command, type Context, outcome } from '../../command.js';
import { toJson } from '../../style.js';
import { messageText } from '../../views.js';

type Conversation = HistoryRow & { messages: Message[] };

async function readWhole({ client, scope: { host } }: Context, ref: string): Promise<Conversation> {
  const pages = [await client.call('history.get', { host, ref })];
  const { row } = pages[0] as (typeof pages)[0];
  for (let cursor = pages[0]?.next; cursor; cursor = pages.at(-1)?.next)
    pages.push(await client.call('history.get', { host, ref: row.ref, cursor }));
  return { ...row, messages: pages.flatMap((page) => page.messages) };
}

export const historyShow: Command<[string]> = {
  usage: 'history show <ref>',
  summary: 'Print a stored conversation',
  examples: ['history show REF | less'],
  run: async (context, [ref]) =>
    outcome(await readWhole(context, ref), {
      text: ({ title, tool, cwd, messages }, style) =>
        [
          style.bold(title),
          style.dim([tool, cwd].filter(Boolean).join(' · ')),
          ...messages.map((message) => messageText(message, style)),
        ].join('\n'),
    }),
};

/** In a fence longer than any that the text holds, so that the text cannot end it. */
function fenced(text: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}\n${text}\n${fence}`;
}

const literal = (text: string) => text.replace(/[\\`*_[\]<>#&|~]/g, '\\$&');

/** A reply is Markdown already. All else is text, and is fenced. */
function markdown({ title, tool, cwd, conversationId, messages }: Conversation): string {
  const headings = {
    prompt: '## User',
    command: '## User',
    reply: '## Assistant',
    call: '**Call**',
    result: '**Output**',
    note: '**Note**',
  };
  const parts = messages.map(({ kind, text, at }) => {
    const when = headings[kind].startsWith('#') ? ` · ${at.slice(0, 19).replace('T', ' ')} UTC` : '';
    return `${headings[kind]}${when}\n\n${kind === 'reply' ? text : fenced(text)}`;
  });
  return [`# ${literal(title)}`, literal([tool, conversationId, cwd].filter(Boolean).join(' · ')), ...parts].join('\n\n');
}

function format(text: string): string {
  if (['markdown', 'md', 'json'].includes(text)) return text;
  throw new InvalidArgumentError('Give markdown or json.');
}

export const historyExport: Command<[string], { format?: string }> = {
  usage: 'history export <ref>',
  summary: 'Print a stored conversation whole, as Markdown or JSON',
  options: [['--format <markdown|json>', 'default: markdown', format]],
  examples: ['history export REF > chat.md', 'history export REF --json > chat.json'],
  async run(context, [ref], options) {
    const conversation = await readWhole(context, ref);
    return outcome(conversation, { text: options.format === 'json' ? () => toJson(conversation) : markdown });
  },
};
