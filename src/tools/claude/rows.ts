// What the rows of Claude Code's transcripts mean. Error rows can hold response headers, and are never read.
import { countOf, type Fact } from '../archive.js';
import { stringOf } from '../fields.js';
import type { Entry } from '../tool.js';

type Content = string | Block[] | undefined;
interface Block {
  type: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  content?: Content;
}

export interface Row {
  uuid?: string;
  cwd?: string;
  customTitle?: string;
  aiTitle?: string;
  summary?: string;
  type?: string;
  subtype?: string;
  timestamp?: string;
  isMeta?: boolean;
  isSidechain?: boolean;
  isCompactSummary?: boolean;
  isApiErrorMessage?: boolean;
  pendingBackgroundAgentCount?: number;
  origin?: { kind?: string };
  promptSource?: string;
  operation?: string;
  content?: Content;
  message?: { id?: string; content?: Content; model?: string; usage?: Record<string, unknown> };
  attachment?: { type?: string; prompt?: Content; commandMode?: string };
}

const blocksOf = (content: Content): Block[] =>
  Array.isArray(content) ? content : typeof content === 'string' ? [{ type: 'text', text: content }] : [];
const textOf = (content: Content) =>
  typeof content === 'string'
    ? content
    : blocksOf(content)
        .flatMap((block) => block.text ?? [])
        .join('\n');

/** Takes out the tags around each long paste, and the line ends that came with them. Tags inside a paste are its text. */
function unwrap(text: string): string {
  if (!text.includes('</pasted_content')) return text;
  const closings = new Map([...text.matchAll(/<\/pasted_content id="(\w+)">/g)].map((tag) => [tag[1], tag.index]));
  const trimmed = (part: string) => part.replace(/(?<!\n)\n+$/, '');
  let [result, at] = ['', 0];
  for (const { 0: tag, 1: id, index } of text.matchAll(/<pasted_content id="(\w+)">\n/g)) {
    // Searching for a closing tag that is not there would cost each opening one the whole text.
    if (index < at || (closings.get(id) ?? 0) < index) continue;
    const closing = `</pasted_content id="${id}">`;
    const end = text.indexOf(closing, index);
    result += trimmed(text.slice(at, index)) + trimmed(text.slice(index + tag.length, end));
    for (at = end + closing.length; text[at] === '\n'; ) at++;
  }
  return result + text.slice(at);
}

function tagged(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = start === -1 ? -1 : text.indexOf(`</${tag}>`, start);
  return end === -1 ? undefined : text.slice(start + tag.length + 2, end);
}

export function describeCall(tool: string, input: Record<string, unknown> = {}): string {
  const subject = input.command ?? input.file_path ?? input.url ?? input.pattern ?? input.description;
  return `${tool}: ${typeof subject === 'string' ? subject : JSON.stringify(input)}`;
}

/** What the tool did for the person itself: a slash command, a "!" command, or the output of one. */
function localEntry(text: string, at: number): Entry | undefined {
  if (!/^<(command-|local-command-|bash-)/.test(text)) return undefined;
  const [name, shell] = [tagged(text, 'command-name'), tagged(text, 'bash-input')];
  if (name) return { at, kind: 'command', text: `${name} ${tagged(text, 'command-args') ?? ''}`.trim() };
  if (shell) return { at, kind: 'command', text: `!${shell}` };
  const output = text.replace(/<\/?(local-command|bash)-\w+>|\x1b\[[\d;]*m/g, '').trim();
  // /model prints the model's name for people, whose first word is an alias of it.
  const model = text.startsWith('<local') ? /^Set model to \W*(\w+)/.exec(output)?.[1]?.toLowerCase() : undefined;
  return { at, kind: 'note', text: output, model };
}

function userEntries(row: Row, at: number): Entry[] {
  const results = blocksOf(row.message?.content).filter((block) => block.type === 'tool_result');
  if (results.length) return results.map((block) => ({ at, kind: 'result', text: textOf(block.content) }));
  const text = textOf(row.message?.content);
  if (row.isCompactSummary) return [{ at, kind: 'note', text: 'The conversation was compacted.' }];
  if (row.isMeta) return [];
  if (row.origin ? !['human', 'cli'].includes(row.origin.kind ?? '') : text.startsWith('<task-notification>'))
    return [{ at, kind: 'note', text: tagged(text, 'summary') ?? text }];
  // A row with a source is a prompt, even if its text imitates one of the tool's own.
  const own = row.promptSource ? undefined : localEntry(text, at);
  if (own) return [own];
  if (!row.promptSource && text.startsWith('[Request interrupted by user')) return [{ at, kind: 'end', outcome: 'interrupted' }];
  return [{ at, kind: 'prompt', text: unwrap(text), via: row.promptSource === 'queued' ? 'queue' : undefined }];
}

function assistantEntries({ message, isApiErrorMessage }: Row, at: number): Entry[] {
  if (isApiErrorMessage) return [{ at, kind: 'end', outcome: 'failed', error: textOf(message?.content) }];
  if (message?.model === '<synthetic>') return [];
  const entries: Entry[] = [];
  for (const { type, text, name = '', input } of blocksOf(message?.content)) {
    if (type === 'tool_use') entries.push({ at, kind: 'call', text: describeCall(name, input), model: stringOf(message?.model) });
    else if (type === 'text' && text?.trim()) entries.push({ at, kind: 'reply', text, model: stringOf(message?.model) });
  }
  return entries;
}

function entriesOf(row: Row, at: number): Entry[] {
  switch (row.type) {
    case 'user':
      return userEntries(row, at);
    case 'assistant':
      return assistantEntries(row, at);
    case 'queue-operation':
      return row.operation === 'enqueue' ? [{ at, kind: 'queued', text: unwrap(textOf(row.content)) }] : [];
    case 'attachment': {
      const { type, prompt, commandMode = 'prompt' } = row.attachment ?? {};
      const steered = type === 'queued_command' && commandMode === 'prompt' && !textOf(prompt).startsWith('<task-notification>');
      return steered ? [{ at, kind: 'prompt', text: unwrap(textOf(prompt)), via: 'mid-turn' }] : [];
    }
    case 'system':
      if (row.subtype === 'local_command' || row.subtype === 'informational')
        return [localEntry(textOf(row.content), at) ?? { at, kind: 'note', text: textOf(row.content) }];
      // While a subagent runs in the background, its result is still to come into the same turn.
      return row.subtype === 'turn_duration' && !row.pendingBackgroundAgentCount
        ? [{ at, kind: 'end', outcome: 'completed' }]
        : [];
    default:
      return [];
  }
}

/** A streamed reply is several rows under one id, and a fork repeats its parent's rows. */
function usageOf({ message, uuid }: Row, at: number): Fact | undefined {
  const { model, usage } = message ?? {};
  const id = stringOf(message?.id ?? uuid) ?? `${at}`;
  if (!usage || typeof model !== 'string' || model === '<synthetic>') return undefined;
  const [input, output] = [countOf(usage.input_tokens), countOf(usage.output_tokens)];
  const [cacheWrite, cacheRead] = [countOf(usage.cache_creation_input_tokens), countOf(usage.cache_read_input_tokens)];
  return { kind: 'usage', at, id, model, input, output, cacheWrite, cacheRead };
}

export function factsOf(row: Row): Fact[] {
  const title = stringOf(row.customTitle ?? row.aiTitle ?? (row.type === 'summary' ? row.summary : undefined));
  if (title) return [{ kind: 'about', title, named: row.customTitle !== undefined }];
  const at = Date.parse(row.timestamp ?? '') || 0;
  const facts: Fact[] = row.isSidechain ? [] : entriesOf(row, at);
  const aside = row.type === 'assistant' ? usageOf(row, at) : stringOf(row.cwd) && ({ kind: 'about', cwd: row.cwd } as const);
  if (aside) facts.push(aside);
  return facts;
}
