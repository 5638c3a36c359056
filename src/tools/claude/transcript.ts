// Claude Code's transcripts: where they are, and what their rows mean.
import { realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { listDir, parseObject, readLines, statOf, watchFiles } from '../files.js';
import type { Entry, Place, Transcript } from '../tool.js';

type Content = string | Block[] | undefined;
interface Block {
  type: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  content?: Content;
}

interface Row {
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
  message?: { content?: Content; model?: string };
  attachment?: { type?: string; prompt?: Content; commandMode?: string };
}

/** Most of a transcript's bytes are copies of requests. This spares parsing them. */
const BULK = /^\{[^{]{0,200}"type":"api-request/;
const MAX_FOLDER_UNITS = 200;
const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const blocksOf = (content: Content): Block[] =>
  Array.isArray(content) ? content : typeof content === 'string' ? [{ type: 'text', text: content }] : [];
const textOf = (content: Content) =>
  blocksOf(content)
    .flatMap((block) => block.text ?? [])
    .join('\n');
const unwrap = (text: string) => text.replace(/\n*<pasted_content id="(\w+)">\n(.*?)\n*<\/pasted_content id="\1">\n*/gs, '$2');
const tagged = (text: string, tag: string) => new RegExp(`<${tag}>(.*?)</${tag}>`, 's').exec(text)?.[1];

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
  if (row.origin && row.origin.kind !== 'human') return [{ at, kind: 'note', text: tagged(text, 'summary') ?? text }];
  // A row with a source is a prompt, even if its text imitates one of the tool's own.
  const own = row.promptSource ? undefined : localEntry(text, at);
  if (own) return [own];
  if (!row.promptSource && text.startsWith('[Request interrupted by user')) return [{ at, kind: 'end', outcome: 'interrupted' }];
  return [{ at, kind: 'prompt', text: unwrap(text), via: row.promptSource === 'queued' ? 'queue' : undefined }];
}

function assistantEntries({ message, isApiErrorMessage }: Row, at: number): Entry[] {
  if (isApiErrorMessage) return [{ at, kind: 'end', outcome: 'failed', error: textOf(message?.content) }];
  if (message?.model === '<synthetic>') return [];
  return blocksOf(message?.content).flatMap(({ type, text, name = '', input }): Entry[] => {
    if (type === 'tool_use') return [{ at, kind: 'call', text: describeCall(name, input), model: message?.model }];
    return type === 'text' && text?.trim() ? [{ at, kind: 'reply', text, model: message?.model }] : [];
  });
}

export function entriesOf(line: string): Entry[] {
  const row = BULK.test(line) ? undefined : parseObject<Row>(line);
  if (!row || row.isSidechain) return [];
  const at = Date.parse(row.timestamp ?? '') || 0;
  switch (row.type) {
    case 'user':
      return userEntries(row, at);
    case 'assistant':
      return assistantEntries(row, at);
    case 'queue-operation':
      return row.operation === 'enqueue' ? [{ at, kind: 'queued', text: unwrap(textOf(row.content)) }] : [];
    case 'attachment': {
      const { type, prompt, commandMode = 'prompt' } = row.attachment ?? {};
      const steered = type === 'queued_command' && commandMode === 'prompt';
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

/** The name of the folder that holds the transcripts of a working folder. */
export function projectFolder(realCwd: string): string {
  const name = realCwd.replace(/[^A-Za-z0-9]/g, '-');
  if (name.length <= MAX_FOLDER_UNITS) return name;
  const hash = realCwd.split('').reduce((sum, unit) => (sum * 31 + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, MAX_FOLDER_UNITS)}-${Math.abs(hash).toString(36)}`;
}

/** A conversation that was resumed from another folder stays in its first one. */
function locate({ configDir, cwd }: Place, id: string): string {
  const projects = join(configDir, 'projects');
  const pathIn = (folder: string) => join(projects, folder, `${id}.jsonl`);
  const expected = pathIn(projectFolder((statOf(cwd) ? realpathSync(cwd) : cwd).normalize('NFC')));
  return statOf(expected) ? expected : (listDir(projects).map(pathIn).find(statOf) ?? expected);
}

export function openTranscript(place: Place, id: string): Transcript {
  let found = locate(place, id);
  const path = () => {
    if (!statOf(found)) found = locate(place, id);
    return found;
  };
  return {
    exists: () => Boolean(statOf(path())?.size),
    end: () => statOf(path())?.size ?? 0,
    read(from) {
      const { lines, next } = readLines(path(), from);
      return { entries: lines.flatMap(entriesOf), next };
    },
    watch: (changed) => watchFiles(dirname(found), (name) => name === basename(found), changed),
    async remove() {
      if (!ID.test(id)) return;
      const file = path();
      const scratch = join(`/tmp/claude-${process.getuid?.()}`, basename(dirname(file)));
      const folders = [
        dirname(file),
        scratch,
        ...['file-history', 'session-env', 'tasks'].map((name) => join(place.configDir, name)),
      ];
      for (const owned of [...folders.map((folder) => join(folder, id)), file]) await rm(owned, { recursive: true, force: true });
    },
  };
}
