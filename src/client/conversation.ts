// A stored conversation as a whole: fetching all of its pages, and writing it out.
import type { HistoryRow, Message } from '../protocol/types.js';
import type { Client } from './client.js';

type Conversation = HistoryRow & { messages: Message[] };

export async function readWhole(client: Pick<Client, 'call'>, ref: string, host?: string): Promise<Conversation> {
  const pages = [await client.call('history.get', { host, ref })];
  const { row } = pages[0] as (typeof pages)[0];
  for (let cursor = pages[0]?.next; cursor; cursor = pages.at(-1)?.next)
    pages.push(await client.call('history.get', { host, ref: row.ref, cursor }));
  return { ...row, messages: pages.flatMap((page) => page.messages) };
}

/** In a fence longer than any that the text holds, so that the text cannot end it. */
function fenced(text: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}\n${text}\n${fence}`;
}

const literal = (text: string) => text.replace(/[\\`*_[\]<>#&|~]/g, '\\$&');

/** A reply is Markdown already. All else is text, and is fenced. */
export function asMarkdown({ title, tool, cwd, conversationId, messages }: Conversation): string {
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
