// What the rows of a transcript mean. Pure. A row is a message, a later version of one, or an edit of the model's history.

import { fieldsOf, jsonOf, textOf } from '../fields.js';
import type { Entry } from '../tool.js';
import { unguarded } from './typing.js';

export type Row = Record<string, unknown>;

export interface Call {
  id: string;
  name: string;
  args: Row;
  /** It has no result yet. */
  open: boolean;
}

const CONTEXT = /^<(session|hook)_context>/;

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

const partsOf = (content: unknown): Row[] => (typeof content === 'string' ? [{ text: content }] : listOf(content).map(fieldsOf));
const textsOf = (content: unknown) => partsOf(content).flatMap(({ text, thought }) => (!thought && textOf(text)) || []);

export function callsOf(row: Row): Call[] {
  return listOf(row.toolCalls)
    .map(fieldsOf)
    .map(({ id, name, args, status }) => ({
      id: textOf(id),
      name: textOf(name),
      args: fieldsOf(args),
      open: !['success', 'error', 'cancelled'].includes(textOf(status)),
    }));
}

export function describeCall({ name, args }: Call): string {
  const subject = args.command ?? args.file_path ?? args.pattern ?? args.dir_path ?? args.query;
  return `${name}: ${typeof subject === 'string' ? subject : jsonOf(args)}`;
}

function userEntries({ content, displayContent }: Row, at: number): Entry[] {
  const results = partsOf(content).flatMap(({ functionResponse }): Entry[] => {
    const response = fieldsOf(fieldsOf(functionResponse).response);
    const text = textOf(response.output ?? response.error) || jsonOf(response);
    return functionResponse ? [{ at, kind: 'result', text }] : [];
  });
  if (results.length) return results;
  // What follows the first part is the tool's: the files that the prompt names, or a hook's context.
  const [text] = textsOf(displayContent ?? content);
  return text === undefined || CONTEXT.test(text) ? [] : [{ at, kind: 'prompt', text: unguarded(text) }];
}

/** No row ends a turn. A message of the model's does unless calls are added to it, and those take the end back. */
function modelEntries(row: Row, at: number, earlier: Row | undefined): Entry[] {
  const [text, calls, model] = [textsOf(row.content).join(''), callsOf(row), textOf(row.model) || undefined];
  const known = earlier ? callsOf(earlier).map(({ id }) => id) : [];
  const entries: Entry[] = !earlier && text.trim() ? [{ at, kind: 'reply', text, model }] : [];
  for (const call of calls) if (!known.includes(call.id)) entries.push({ at, kind: 'call', text: describeCall(call), model });
  return earlier || calls.length ? entries : [...entries, { at, kind: 'end', outcome: 'completed' }];
}

/** `earlier` is the previous version of the same message. */
export function entriesOf(row: Row, earlier?: Row): Entry[] {
  const at = Date.parse(textOf(row.timestamp)) || 0;
  if (row.type === 'gemini') return modelEntries(row, at, earlier);
  if (earlier) return [];
  if (row.type === 'user') return userEntries(row, at);
  const text = textsOf(row.content).join('');
  if (row.type === 'error') return [{ at, kind: 'end', outcome: 'failed', error: text }];
  if (row.type === 'info' && text === 'Request cancelled.') return [{ at, kind: 'end', outcome: 'interrupted' }];
  return text && (row.type === 'info' || row.type === 'warning') ? [{ at, kind: 'note', text }] : [];
}

/**
 * The entries of consecutive rows. Compressing a history writes what it keeps again, as new messages that run straight
 * into a `$patch`. Those did not happen again: a message that happens is followed by a `$set`.
 * `before` is the model's last message ahead of these rows.
 */
export function entriesIn(rows: Row[], before: Row = {}): Entry[] {
  const restated = new Set<Row>();
  let patched = false;
  for (const row of rows.toReversed()) {
    if (row.$patch || row.$set) patched = Boolean(row.$patch);
    else if (patched && !row.model) restated.add(row);
  }
  const versions = new Map([[before.id, before]]);
  return rows.flatMap((row) => {
    const earlier = versions.get(row.id);
    if (typeof row.id !== 'string' || restated.has(row)) return [];
    versions.set(row.id, row);
    return entriesOf(row, earlier);
  });
}

/** Whether a message is a reason for the tool to keep its conversation. */
function counts(row: Row): boolean {
  const text = textsOf(row.content).join('').trim();
  if (row.type === 'user') return text !== '' && !/^[/?]/.test(text) && !CONTEXT.test(text);
  return row.type === 'gemini' && (text !== '' || callsOf(row).length > 0);
}

/** Applies a row to the messages that a resume would load, each with whether it counts. */
export function replay(messages: Map<unknown, boolean>, row: Row): void {
  if (typeof row.id === 'string') messages.set(row.id, counts(row));
  for (const id of listOf(fieldsOf(row.$patch).removeIds)) messages.delete(id);
  if (row.$rewindTo === undefined) return;
  const ids = [...messages.keys()];
  for (const id of ids.slice(Math.max(0, ids.indexOf(row.$rewindTo)))) messages.delete(id);
}
