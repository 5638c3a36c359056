// The tables of OpenCode 2. It shares a database with 1.x, copies that one's conversations once, and never touches its rows again.
import type { Fact, Page, Source } from '../archive.js';
import { type Fields, fieldsOf, textOf } from '../fields.js';
import { parseObject } from '../files.js';
import type { Entry } from '../tool.js';
import { query } from './database.js';
import { aboutOf, describeCall, PAGE_MESSAGES, type Titled, usageOf } from './facts.js';

const timeOf = (value: unknown) => (typeof value === 'number' ? value : 0);
const listOf = (value: unknown) => (Array.isArray(value) ? value.map(fieldsOf) : []);

function contentEntries({ type, text, name, state, time }: Fields, at: number, model: string): Entry[] {
  if (type === 'text') return textOf(text).trim() ? [{ at, kind: 'reply', text: textOf(text), model }] : [];
  const { status, input, content, error } = fieldsOf(state);
  if (type !== 'tool' || status === 'streaming') return [];
  const { created = at, completed } = fieldsOf(time);
  const call: Entry = { at: timeOf(created), kind: 'call', text: describeCall(name, fieldsOf(input)), model };
  const output = [...listOf(content).map((part) => part.text), fieldsOf(error).message].map(textOf).filter(Boolean);
  return completed ? [call, { at: timeOf(completed), kind: 'result', text: output.join('\n') }] : [call];
}

/** An error's other fields hold the response, and are never read. */
function entriesOf(type: string, message: Fields, parts: Fields[]): Entry[] {
  const { created, completed = created } = fieldsOf(message.time);
  const at = timeOf(created);
  switch (type) {
    case 'user':
      return [{ at, kind: 'prompt', text: textOf(message.text) }];
    case 'assistant': {
      const { providerID, id } = fieldsOf(message.model);
      const model = `${textOf(providerID)}/${textOf(id)}`;
      const entries = [...parts, ...listOf(message.content)].flatMap((part) => contentEntries(part, at, model));
      const error = fieldsOf(message.error);
      if (!message.error) return entries;
      const how = error.type === 'aborted' ? { outcome: 'interrupted' as const } : { outcome: 'failed' as const };
      return [...entries, { at: timeOf(completed), kind: 'end', ...how, error: textOf(error.message) }];
    }
    case 'shell':
      return [
        { at, kind: 'command', text: `!${textOf(message.command)}` },
        { at: timeOf(completed), kind: 'note', text: textOf(fieldsOf(message.output).output).trimEnd() },
      ];
    case 'compaction':
      return message.status === 'completed' ? [{ at, kind: 'note', text: 'The conversation was compacted.' }] : [];
    default:
      return [];
  }
}

export function readSecond({ path, conversationId: id }: Source, from: number): Page {
  const sql = `WITH RECURSIVE family (id) AS (SELECT ?1 UNION SELECT s.id FROM session_v2 s JOIN family ON s.parent_id = family.id)
    SELECT id, type, data, session_id != ?1 AS aside FROM session_message WHERE session_id IN family
    ORDER BY aside, session_id, seq LIMIT ${PAGE_MESSAGES} OFFSET ?2`;
  const rows = query<{ id: string; type: string; data: string; aside: number }>(path, sql, id, from);
  // Later releases can keep a reply's first parts in a table of their own.
  const apart = query<{ owner: string; data: string }>(
    path,
    `SELECT message_id AS owner, data FROM session_part
     WHERE session_id = ? AND message_id IN (SELECT value FROM json_each(?)) ORDER BY message_id, ordinal`,
    ...[id, JSON.stringify(rows.map((row) => row.id))],
  );
  const facts: Fact[] = [aboutOf(query<Titled>(path, 'SELECT directory, title FROM session_v2 WHERE id = ?', id)[0])];
  let skipped = 0;
  for (const row of rows) {
    const message = parseObject<Fields>(row.data);
    const parts = apart.filter(({ owner }) => owner === row.id).map(({ data }) => parseObject<Fields>(data));
    skipped += [message, ...parts].filter((record) => !record).length;
    if (message && !row.aside) facts.push(...entriesOf(row.type, message, parts.map(fieldsOf)));
    facts.push(...usageOf(message?.time, fieldsOf(message?.model).id, message?.tokens));
  }
  return { facts, skipped, cursor: { position: from + rows.length }, more: rows.length === PAGE_MESSAGES };
}
