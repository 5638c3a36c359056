// Read-only queries of the one database that every OpenCode process of a user shares.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { statOf } from '../files.js';
import type { Env, Place } from '../tool.js';

/** Readers of a write-ahead log wait only while a writer opens or closes it. */
const BUSY_MS = 200;
const SQLITE_ERROR = 1;

export const DATABASE = 'opencode.db';
export const dataDirOf = (env: Env) => join(env.XDG_DATA_HOME || join(env.HOME || homedir(), '.local/share'), 'opencode');
export const databaseOf = ({ configDir, env }: Omit<Place, 'cwd'>) => resolve(configDir, env().OPENCODE_DB || DATABASE);

/**
 * No rows if the file or its tables are not there. Any other failure is thrown, so that a busy database is not taken for a
 * lost conversation. No connection is kept: it would outlive a deleted file.
 */
export function query<Row>(path: string, sql: string, ...values: (string | number)[]): Row[] {
  if (!statOf(path)) return [];
  const db = new DatabaseSync(path, { readOnly: true, timeout: BUSY_MS });
  try {
    return db.prepare(sql).all(...values) as Row[];
  } catch (error) {
    if ((error as { errcode?: number }).errcode === SQLITE_ERROR) return [];
    throw error;
  } finally {
    db.close();
  }
}

/** Whether a conversation exists and is no subagent's. */
export const hasConversation = (path: string, id: string) =>
  query(path, 'SELECT 1 FROM session WHERE id = ? AND parent_id IS NULL', id).length > 0;

export const hasMessage = (path: string, id: string) => query(path, 'SELECT 1 FROM message WHERE id = ?', id).length > 0;

/** When the conversation's last message was stored, if it is a prompt or an unfinished reply. */
export function unansweredSince(path: string, id: string): number | undefined {
  const sql = `SELECT time_created AS at, CASE WHEN json_valid(data) THEN data ->> '$.time.completed' END AS completed
    FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1`;
  const [last] = query<{ at: number; completed: number | null }>(path, sql, id);
  return last?.completed ? undefined : last?.at;
}

/** The conversation that has this title, if only one has. A long title is given as its start and an ellipsis. */
export function conversationTitled(path: string, title: string): string | undefined {
  const sql = `SELECT id FROM session WHERE parent_id IS NULL
    AND (title = ? OR (length(title) > 40 AND substr(title, 1, 37) || '…' = ?)) LIMIT 2`;
  const [first, second] = query<{ id: string }>(path, sql, title, title);
  return second ? undefined : first?.id;
}
