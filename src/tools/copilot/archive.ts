// All that Copilot has stored, for history.
import { basename, dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { type Archive, countOf, type Fact, promptListWith } from '../archive.js';
import { type Fields, fieldsOf, textOf } from '../fields.js';
import { statOf } from '../files.js';
import { readJsonl } from '../jsonl.js';
import { EVENTS, entriesOf, storeOf } from './transcript.js';

/** Its input count holds the cached tokens too. */
function usageOf(at: number, id: string, model: unknown, usage: Fields): Fact {
  const [cacheRead, cacheWrite] = [countOf(usage.cacheReadTokens), countOf(usage.cacheWriteTokens)];
  const input = countOf(countOf(usage.inputTokens) - cacheRead - cacheWrite);
  return {
    kind: 'usage',
    at,
    id,
    model: textOf(model) || 'unknown',
    input,
    output: countOf(usage.outputTokens),
    cacheRead,
    cacheWrite,
  };
}

/** Older releases recorded tokens only when they shut down, as totals since the conversation began. */
function totalsOf(
  at: number,
  path: string,
  { modelMetrics, tokenDetails, currentModel, sessionStartTime = path }: Fields,
): Fact[] {
  const byModel = Object.entries(fieldsOf(modelMetrics)).filter(([, metrics]) => fieldsOf(metrics).usage);
  if (byModel.length)
    return byModel.map(([model, metrics]) =>
      usageOf(at, `${sessionStartTime} ${model}`, model, fieldsOf(fieldsOf(metrics).usage)),
    );
  const count = (kind: string) => countOf(fieldsOf(fieldsOf(tokenDetails)[kind]).tokenCount);
  const tokens = {
    input: count('input'),
    output: count('output'),
    cacheRead: count('cache_read'),
    cacheWrite: count('cache_write'),
  };
  return [{ kind: 'usage', at, id: `${sessionStartTime}`, model: textOf(currentModel) || 'unknown', ...tokens }];
}

function factsOf(row: Fields, path: string, state: { itemised?: unknown }): Fact[] {
  const [data, at] = [fieldsOf(row.data), Date.parse(textOf(row.timestamp)) || 0];
  switch (row.type) {
    case 'session.start':
      return [{ kind: 'about', cwd: textOf(fieldsOf(data.context).cwd) }];
    case 'session.title_changed':
      return [{ kind: 'about', title: textOf(data.title) }];
    case 'session.usage_record': {
      const usage = fieldsOf(data.usage);
      state.itemised = true;
      return [usageOf(at, textOf(usage.apiCallId) || textOf(row.id), usage.model, usage)];
    }
    case 'session.shutdown':
      return state.itemised ? [] : totalsOf(at, path, data);
    default:
      return entriesOf(row);
  }
}

/** The tool keeps a second copy of each turn in a database, and has no command that deletes it. */
function deleteRows(path: string, id: string): void {
  const db = new DatabaseSync(path, { timeout: 2000 });
  try {
    const holding = `SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'session_id'`;
    const tables = db.prepare(holding).all() as { name: string }[];
    db.exec('PRAGMA secure_delete = ON; BEGIN IMMEDIATE; PRAGMA defer_foreign_keys = ON');
    for (const { name } of tables) db.prepare(`DELETE FROM "${name.replaceAll('"', '""')}" WHERE session_id = ?`).run(id);
    db.prepare('DELETE FROM sessions WHERE id = ?').run(id);
    db.exec('COMMIT; PRAGMA wal_checkpoint(TRUNCATE)');
  } finally {
    if (db.isTransaction) db.exec('ROLLBACK');
    db.close();
  }
}

export const archive: Archive = {
  envFor: (configDir) => ({ COPILOT_HOME: configDir }),

  // Older releases kept one file where there is now a folder.
  list: (configDir, walk) =>
    walk.list(storeOf({ configDir }), /^[^.]/).flatMap((entry) => {
      const [path] = entry.endsWith('.jsonl') ? [entry] : walk.list(entry, /^events\.jsonl$/);
      const file = path && walk.file(path);
      return file ? { ...file, conversationId: basename(entry, '.jsonl'), grows: true } : [];
    }),

  read({ path }, cursor, { buffer }) {
    const state = { ...fieldsOf(cursor?.state) };
    const page = readJsonl<Fields>(path, cursor?.position ?? 0, { buffer, factsOf: (row) => factsOf(row, path, state) });
    return { ...page, cursor: { ...page.cursor, state } };
  },

  belongings({ path, conversationId: id }, { configDir }) {
    const database = join(configDir, 'session-store.db');
    const isInFolder = basename(path) === EVENTS && basename(dirname(path)) === id;
    return {
      files: () => [join(storeOf({ configDir }), '.session-operation-locks', `${id}.lock`), isInFolder ? dirname(path) : path],
      rows: () => void (statOf(database) && deleteRows(database, id)),
      shared: async () => [
        ...(await promptListWith(join(configDir, 'command-history-state.json'), id)),
        ...(statOf(database) ? [{ path: database, why: 'its search index drops the words of deleted rows only in time' }] : []),
      ],
    };
  },
};
