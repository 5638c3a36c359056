// One database can hold the tables of both 1.x and 2.x. Which of them a conversation is read from, and which program deletes it.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { SignalboxError } from '../../protocol/errors.js';
import { findExecutable } from '../../terminal/executable.js';
import { onlyDeletedBy } from '../archive.js';
import { statOf } from '../files.js';
import type { Place } from '../tool.js';
import { hasConversation, query } from './database.js';

const DELETE_DEADLINE_MS = 60_000;
/** 2.x also installs itself under the second name, to stand beside 1.x. */
export const PROGRAMS = ['opencode', 'opencode2'];

export interface Listed {
  conversationId: string;
  generation: 1 | 2;
  size: number;
  bornAt: number;
  modifiedAt: number;
}

/** Rows are edited in place, so the file's time says nothing. A conversation's own times and its count of messages do. */
const FIRST = `SELECT id AS conversationId, 1 AS generation, time_created AS bornAt,
    (SELECT count(*) FROM message WHERE session_id = s.id) AS size,
    max(time_updated, coalesce((SELECT time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC LIMIT 1), 0),
      coalesce((SELECT time_updated FROM part WHERE session_id = s.id ORDER BY rowid DESC LIMIT 1), 0)) AS modifiedAt
  FROM session s WHERE parent_id IS NULL`;
const SECOND = `SELECT id AS conversationId, 2 AS generation, time_created AS bornAt,
    (SELECT count(*) FROM session_message WHERE session_id = s.id) AS size,
    max(time_updated, coalesce((SELECT time_updated FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1), 0)) AS modifiedAt
  FROM session_v2 s WHERE parent_id IS NULL`;
const COPIED_AT = `SELECT time_created AS at FROM kv WHERE key = 'migration.v1-v2' AND value LIKE '%"completed"%'`;

/** What 1.x has not touched since 2.x copied it is a leftover: without its copy, it has been deleted. */
function formsIn(path: string, id?: string): Listed[] {
  const rows = (sql: string) => (id === undefined ? query<Listed>(path, sql) : query<Listed>(path, `${sql} AND id = ?`, id));
  const copiedAt = query<{ at: number }>(path, COPIED_AT)[0]?.at ?? -1;
  return [...rows(FIRST).filter(({ modifiedAt }) => modifiedAt > copiedAt), ...rows(SECOND)];
}

/** The conversations of a database, or the one with this id, each in the form that was written last. */
export function conversationsIn(path: string, id?: string): Listed[] {
  const forms = formsIn(path, id).sort((a, b) => a.modifiedAt - b.modifiedAt);
  return [...new Map(forms.map((form) => [form.conversationId, form])).values()];
}

/** Each generation's own command deletes only its own rows. Nothing is deleted unless the conversation can go from the list. */
export async function deleteNatively(place: Place, path: string, id: string): Promise<void> {
  const env = { ...place.env(), OPENCODE_DB: path };
  const cwd = statOf(place.cwd)?.isDirectory() ? place.cwd : '/';
  const run = (program: string, ...args: string[]) => {
    const running = promisify(execFile)(program, args, { env, cwd, timeout: DELETE_DEADLINE_MS });
    running.child.stdin?.end();
    return running.catch(() => ({ stdout: '' }));
  };
  const programs = new Map<Listed['generation'], string>();
  for (const program of PROGRAMS.flatMap((name) => findExecutable(name, place.env().PATH) ?? [])) {
    const major = /\d+(?=\.)/.exec((await run(program, '--version')).stdout)?.[0];
    if (major) programs.set(Number(major) < 2 ? 1 : 2, program);
  }
  const generations = formsIn(path, id).map(({ generation }) => generation);
  const missing = generations.find((generation) => !programs.has(generation));
  if (missing) throw onlyDeletedBy(`OpenCode ${missing}.x`);
  const [first, second] = [programs.get(1), programs.get(2)];
  // Without the flag, 2.x starts a service that stays, or asks one that may use another database.
  if (second && generations.includes(2)) await run(second, 'session', 'delete', '--standalone', id);
  if (first && hasConversation(path, id)) await run(first, 'session', 'delete', id);
  if (!conversationsIn(path, id).length) return;
  const hint = `Try \`opencode session delete ${id}\` by hand.`;
  throw new SignalboxError('not-confirmed', `OpenCode did not delete the conversation ${id}.`, hint);
}
