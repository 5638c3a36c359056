// All that OpenCode has stored, for history: its database, and the tree of JSON files that came before that.
import { basename, dirname, join } from 'node:path';
import { type Archive, countOf, type Fact, type Page, type Source, type Walk } from '../archive.js';
import { listDir, parseObject, readText, statOf } from '../files.js';
import { createWalk } from '../walk.js';
import { query } from './database.js';
import { deleteNatively, entriesOf } from './transcript.js';

interface Info {
  id?: string;
  directory?: string;
  title?: string;
  parentID?: string | null;
  role?: string;
  modelID?: string;
  time?: { created?: number; completed?: number; start?: number; end?: number };
  tokens?: { input?: number; output?: number; reasoning?: number; cache?: { read?: number; write?: number } };
}

/** A message and its parts, as JSON. `aside` is set for a subagent's. */
interface Stored {
  message: string;
  parts: string[];
  aside?: unknown;
}

const PAGE_MESSAGES = 100;
const isTree = ({ path }: Source) => path.endsWith('.json');
const storageOf = ({ path }: Source) => dirname(dirname(dirname(path)));
const isName = (id: unknown): id is string => typeof id === 'string' && /^\w+$/.test(id);
const filesIn = (dir: string) =>
  listDir(dir)
    .sort()
    .map((name) => readText(join(dir, name)) ?? '');

/** A fork's copy of a message has another id, and the same times. */
function usageOf({ time, modelID = 'unknown', tokens }: Info): Fact[] {
  if (!tokens) return [];
  const counts = {
    ...{ input: countOf(tokens.input), output: countOf(tokens.output) + countOf(tokens.reasoning) },
    ...{ cacheRead: countOf(tokens.cache?.read), cacheWrite: countOf(tokens.cache?.write) },
  };
  return [
    { kind: 'usage', at: Number(time?.created) || 0, id: JSON.stringify([time, modelID, counts]), model: modelID, ...counts },
  ];
}

function pageOf(session: Info | undefined, stored: Stored[], from: number): Page {
  const title = session?.title?.startsWith('New session - ') ? undefined : session?.title;
  const page: Page = {
    facts: [{ kind: 'about', cwd: session?.directory, title }],
    skipped: 0,
    cursor: { position: from + stored.length },
  };
  for (const { message, parts, aside } of stored) {
    const info = parseObject<Info>(message);
    const whole = aside ? [] : parts.flatMap((part) => parseObject<Info>(part) ?? []);
    page.skipped += Number(!info) + (aside ? 0 : parts.length - whole.length);
    // Older releases did not mark where a text ended.
    const events = whole.map((part) => ({
      part: { ...part, time: { end: part.time?.start ?? info?.time?.created, ...part.time } },
    }));
    for (const event of aside ? [] : [...events, { info }])
      page.facts.push(...entriesOf({ data: JSON.stringify(event), message, previous: null }));
    page.facts.push(...usageOf(info ?? {}));
  }
  return { ...page, more: stored.length === PAGE_MESSAGES };
}

function readDatabase({ path, conversationId: id }: Source, from: number): Page {
  const sql = `WITH RECURSIVE family (id) AS (SELECT ?1 UNION SELECT s.id FROM session s JOIN family ON s.parent_id = family.id)
    SELECT data AS message, session_id != ?1 AS aside,
      (SELECT json_group_array(data) FROM (SELECT data FROM part WHERE message_id = m.id ORDER BY id)) AS parts
    FROM (SELECT * FROM message WHERE session_id IN family ORDER BY time_created, id LIMIT ${PAGE_MESSAGES} OFFSET ?2) m`;
  const rows = query<Omit<Stored, 'parts'> & { parts: string }>(path, sql, id, from);
  const [session] = query<Info>(path, 'SELECT directory, title FROM session WHERE id = ?', id);
  return pageOf(
    session,
    rows.map((row) => ({ ...row, parts: JSON.parse(row.parts) })),
    from,
  );
}

const treeMessages = (storage: string, id: string) =>
  filesIn(join(storage, 'message', id)).map((message) => ({ message, id: parseObject<Info>(message)?.id }));

function readTree(source: Source, from: number): Page {
  const storage = storageOf(source);
  const session = parseObject<Info>(readText(source.path));
  const messages = treeMessages(storage, isName(session?.id) ? session.id : source.conversationId).slice(
    from,
    from + PAGE_MESSAGES,
  );
  const stored = messages.map(({ message, id }) => ({
    message,
    aside: source.aside,
    parts: isName(id) ? filesIn(join(storage, 'part', id)) : [],
  }));
  return pageOf(session, stored, from);
}

/** Rows are edited in place, so the file's time says nothing. A conversation's own times and its count of messages do. */
function databaseSources(path: string, walk: Walk): Source[] {
  const sql = `SELECT id AS conversationId, time_created AS bornAt, (SELECT count(*) FROM message WHERE session_id = s.id) AS size,
      max(time_updated, coalesce((SELECT time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC LIMIT 1), 0),
        coalesce((SELECT time_updated FROM part WHERE session_id = s.id ORDER BY rowid DESC LIMIT 1), 0)) AS modifiedAt
    FROM session s WHERE parent_id IS NULL`;
  return (walk.attempt(path, () => query<Source>(path, sql)) ?? []).map((row) => ({ ...row, path, grows: false }));
}

function treeSources(storage: string, walk: Walk): Source[] {
  const paths = walk.list(join(storage, 'session'), /^[^.]+$/).flatMap((project) => walk.list(project, /\.json$/));
  return paths.flatMap((path) => {
    const file = walk.file(path);
    const { id, parentID } = (file && walk.attempt(path, () => parseObject<Info>(readText(path)))) ?? {};
    return file && isName(id)
      ? { ...file, conversationId: isName(parentID) ? parentID : id, grows: false, aside: isName(parentID) }
      : [];
  });
}

/** A conversation's files in the tree. The tool's move to its database left them there. */
function treeFiles(storage: string, id: string, seen: string[] = []): string[] {
  if (!isName(id) || seen.includes(id) || !statOf(join(storage, 'session'))) return [];
  const children = treeSources(storage, createWalk()).filter(({ aside, conversationId }) => aside && conversationId === id);
  const ofChildren = children.flatMap(({ path }) => [
    ...treeFiles(storage, parseObject<Info>(readText(path))?.id ?? '', [...seen, id]),
    path,
  ]);
  const parts = treeMessages(storage, id).flatMap((message) => (isName(message.id) ? join(storage, 'part', message.id) : []));
  const sessions = listDir(join(storage, 'session')).map((project) => join(storage, 'session', project, `${id}.json`));
  return [
    ...ofChildren,
    ...parts,
    join(storage, 'message', id),
    ...['session_diff', 'todo'].map((kind) => join(storage, kind, `${id}.json`)),
    ...sessions,
  ];
}

export const archive: Archive = {
  envFor: (configDir) => ({ XDG_DATA_HOME: dirname(configDir) }),

  list(configDir, walk) {
    const current = walk.list(configDir, /\.db$/).flatMap((path) => databaseSources(path, walk));
    const moved = new Set(current.map(({ conversationId }) => conversationId));
    return [
      ...current,
      ...treeSources(join(configDir, 'storage'), walk).filter(({ conversationId }) => !moved.has(conversationId)),
    ];
  },

  read: (source, cursor) => (isTree(source) ? readTree : readDatabase)(source, cursor?.position ?? 0),

  belongings(source, place) {
    const { path, conversationId: id } = source;
    const files = () => treeFiles(join(place.configDir, 'storage'), id);
    if (isTree(source)) return { files: () => [...files(), path], shared: async () => [] };
    const env = () => ({ ...place.env(), OPENCODE_DB: basename(path) });
    return {
      files,
      native: () => deleteNatively({ ...place, env }, id),
      shared: async () => [{ path, why: 'the tool does not overwrite deleted rows, and it also keeps a list of typed prompts' }],
    };
  },
};
