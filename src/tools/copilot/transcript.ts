// Copilot's conversations: a folder each, whose events.jsonl is the transcript.
import { join } from 'node:path';
import { type Fields, fieldsOf, textOf } from '../fields.js';
import { isRunning, listDir, statOf, watchFiles } from '../files.js';
import { readJsonl } from '../jsonl.js';
import type { Entry, Place, Transcript } from '../tool.js';

export const EVENTS = 'events.jsonl';

function describeCall({ name, arguments: input }: Fields): string {
  const { command, path, url, pattern, message, description } = fieldsOf(input);
  const subject = textOf(command ?? path ?? url ?? pattern ?? message ?? description) || textOf(input);
  return `${textOf(name)}: ${subject || JSON.stringify(input ?? {})}`;
}

function userEntries({ content, source, delivery }: Fields, at: number): Entry[] {
  const text = textOf(content);
  // The tool, a skill or another agent also speaks in the user's role.
  if (source !== undefined && source !== 'user') return [{ at, kind: 'note', text }];
  if (delivery !== 'steering') return [{ at, kind: 'prompt', text }];
  // Its time in the queue leaves no row of its own.
  return [
    { at, kind: 'queued', text },
    { at, kind: 'prompt', text, via: 'mid-turn' },
  ];
}

function assistantEntries(data: Fields, at: number): Entry[] {
  const [text, model] = [textOf(data.content), textOf(data.model) || undefined];
  const requests: unknown[] = Array.isArray(data.toolRequests) ? data.toolRequests : [];
  const calls = requests.map((request): Entry => ({ at, kind: 'call', text: describeCall(fieldsOf(request)), model }));
  const reply: Entry[] = text.trim() ? [{ at, kind: 'reply', text, model }] : [];
  // No row ends a turn: "turn_end" follows every model call. A message that calls no tool is the last.
  return calls.length ? [...reply, ...calls] : [...reply, { at, kind: 'end', outcome: 'completed' }];
}

export function entriesOf(row: Fields): Entry[] {
  const [data, at] = [fieldsOf(row.data), Date.parse(textOf(row.timestamp)) || 0];
  if (row.agentId || data.parentToolCallId) return [];
  switch (row.type) {
    case 'user.message':
      return userEntries(data, at);
    case 'assistant.message':
      return assistantEntries(data, at);
    case 'tool.execution_complete':
      return [{ at, kind: 'result', text: textOf(fieldsOf(data.result).content ?? fieldsOf(data.error).message) }];
    case 'abort':
      return [{ at, kind: 'end', outcome: 'interrupted' }];
    case 'session.error':
      return [{ at, kind: 'end', outcome: 'failed', error: textOf(data.message) }];
    case 'session.compaction_complete':
      return data.success ? [{ at, kind: 'note', text: 'The conversation was compacted.' }] : [];
    default:
      return [];
  }
}

export const storeOf = ({ configDir }: Pick<Place, 'configDir'>) => join(configDir, 'session-state');

export function holders(place: Place, id: string): number[] {
  const pids = listDir(join(storeOf(place), id)).map((name) => Number(/^inuse\.(\d+)\.lock$/.exec(name)?.[1]));
  return pids.filter((pid) => isRunning(pid));
}

export function openTranscript(place: Place, id: string): Transcript {
  const dir = join(storeOf(place), id);
  const size = () => statOf(join(dir, EVENTS))?.size ?? 0;
  return {
    exists: () => size() > 0,
    end: size,
    read(from) {
      const { facts, cursor } = readJsonl(join(dir, EVENTS), from, { factsOf: entriesOf });
      return { entries: facts, next: cursor.position };
    },
    watch: (changed) => watchFiles(dir, (name) => name === EVENTS, changed),
  };
}
