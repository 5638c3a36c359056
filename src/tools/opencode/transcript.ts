// A conversation as the database's log of its events, which only grows, while its messages are rewritten in place.
import { basename, dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { textOf, timeOf } from '../fields.js';
import { parseObject, statOf, watchFiles } from '../files.js';
import type { Entry, Place, Transcript } from '../tool.js';
import { databaseOf, hasConversation, query } from './database.js';
import { describeCall } from './facts.js';

interface Message {
  role?: string;
  time?: { created?: number; completed?: number };
  providerID?: string;
  modelID?: string;
  finish?: string;
  summary?: unknown;
  error?: { name?: string; data?: { message?: string } };
}

interface Part {
  type?: string;
  messageID?: string;
  text?: string;
  synthetic?: boolean;
  time?: { end?: number };
  tool?: string;
  state?: {
    status?: string;
    input?: Record<string, unknown>;
    output?: string;
    error?: string;
    time?: { start?: number; end?: number; compacted?: number };
  };
}

export interface Row {
  /** The event, as JSON. */
  data: string;
  /** For an event about a part: its message, as JSON. */
  message: string | null;
  /** For a part of a prompt: the model's latest message before it, as JSON. */
  previous: string | null;
}

/** One read blocks the daemon for a few milliseconds. */
const READ_ROWS = 200;
const ROWS = `
  SELECT e.seq, e.data, m.data AS message,
    CASE WHEN json_valid(m.data) THEN CASE WHEN m.data ->> 'role' = 'user' THEN (
      SELECT data FROM message WHERE session_id = m.session_id AND time_created < m.time_created
      AND CASE WHEN json_valid(data) THEN data ->> 'role' = 'assistant' END ORDER BY time_created DESC LIMIT 1
    ) END END AS previous
  FROM event e LEFT JOIN message m ON m.id = CASE WHEN json_valid(e.data) THEN e.data ->> '$.part.messageID' END
  WHERE e.aggregate_id = ? AND e.seq >= ? ORDER BY e.seq LIMIT ${READ_ROWS}`;

function endOf({ role, time, error, finish, summary }: Message): Entry[] {
  const at = timeOf(time?.completed);
  if (role !== 'assistant' || !at) return [];
  if (error && error.name !== 'MessageAbortedError')
    return [{ at, kind: 'end', outcome: 'failed', error: textOf(error.data?.message) || textOf(error.name) }];
  if (error || !finish) return [{ at, kind: 'end', outcome: 'interrupted' }];
  if (summary === true) return [{ at, kind: 'note', text: 'The conversation was compacted.' }];
  return finish === 'tool-calls' ? [] : [{ at, kind: 'end', outcome: 'completed' }];
}

function promptEntries(part: Part, message: Message, previous: Message | undefined): Entry[] {
  if (part.type !== 'text' || part.synthetic) return [];
  const prompt = { at: timeOf(message.time?.created), text: textOf(part.text), messageId: textOf(part.messageID) };
  if (!previous || (timeOf(previous.time?.completed) || Infinity) <= prompt.at) return [{ ...prompt, kind: 'prompt' }];
  return [
    { ...prompt, kind: 'queued' },
    { ...prompt, kind: 'prompt', via: 'mid-turn' },
  ];
}

/** A part is logged at each change. Only its last form counts. */
function outputEntries({ type, text, time, tool, state }: Part, message: Message): Entry[] {
  const model = `${textOf(message.providerID)}/${textOf(message.modelID)}`;
  if (type === 'text' && time?.end && textOf(text).trim() && message.summary !== true)
    return [{ at: timeOf(time.end), kind: 'reply', text: textOf(text), model }];
  if (type !== 'tool' || !state?.time?.end || state.time.compacted) return [];
  return [
    { at: timeOf(state.time.start), kind: 'call', text: describeCall(tool, state.input ?? {}), model },
    { at: timeOf(state.time.end), kind: 'result', text: textOf(state.output ?? state.error) },
  ];
}

export function entriesOf(row: Row): Entry[] {
  const { info, part } = parseObject<{ info?: Message; part?: Part }>(row.data) ?? {};
  if (info) return endOf(info);
  const message = parseObject<Message>(row.message ?? undefined);
  if (!part || !message) return [];
  return message.role === 'user'
    ? promptEntries(part, message, parseObject<Message>(row.previous ?? undefined))
    : outputEntries(part, message);
}

export function openTranscript(place: Place, id: string): Transcript {
  const path = databaseOf(place);
  return {
    exists: () => hasConversation(path, id),
    end: () =>
      (query<{ seq: number | null }>(path, 'SELECT max(seq) AS seq FROM event WHERE aggregate_id = ?', id)[0]?.seq ?? -1) + 1,
    read(from) {
      const rows = query<Row & { seq: number }>(path, ROWS, id, from);
      // A message that ends badly is logged twice.
      const entries = rows
        .flatMap(entriesOf)
        .filter((entry, n, all) => entry.kind !== 'end' || !isDeepStrictEqual(entry, all[n - 1]));
      return { entries, next: (rows.at(-1)?.seq ?? from - 1) + 1 };
    },
    watch(changed) {
      let written: number | undefined;
      // Opening the database can touch its log's owner, so our own reads would wake us for ever.
      return watchFiles(
        dirname(path),
        (name) => name === `${basename(path)}-wal`,
        () => {
          const before = written;
          written = statOf(`${path}-wal`)?.mtimeMs;
          if (written !== before) changed();
        },
      );
    },
  };
}
