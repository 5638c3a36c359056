// All that OpenCode has stored, for history: its databases, and the tree of JSON files that came before that.
import { dirname, join } from 'node:path';
import type { Archive, Page, Source, Walk } from '../archive.js';
import { listDir, parseObject, readText, realFolder, statOf } from '../files.js';
import type { Env } from '../tool.js';
import { createWalk } from '../walk.js';
import { DATABASE, databaseOf, dataDirOf, hasConversation, query } from './database.js';
import { aboutOf, PAGE_MESSAGES, usageOf } from './facts.js';
import { conversationsIn, deleteNatively, PROGRAMS } from './generations.js';
import { readSecond } from './second.js';
import { entriesOf } from './transcript.js';

interface Info {
  id?: string;
  directory?: string;
  title?: string;
  parentID?: string | null;
  role?: string;
  modelID?: string;
  time?: { created?: number; completed?: number; start?: number; end?: number };
  tokens?: unknown;
}

/** A message and its parts, as JSON. `aside` is set for a subagent's. */
interface Stored {
  message: string;
  parts: string[];
  aside?: unknown;
}

const DATABASES = /\.db$/;
const isFile = (path: string) => statOf(path)?.isFile();
const isTree = ({ path }: Source) => path.endsWith('.json');
const storageOf = ({ path }: Source) => dirname(dirname(dirname(path)));
const isName = (id: unknown): id is string => typeof id === 'string' && /^\w+$/.test(id);
const filesIn = (dir: string) =>
  listDir(dir)
    .sort()
    .map((name) => readText(join(dir, name)) ?? '');

function pageOf(session: Info | undefined, stored: Stored[], from: number): Page {
  const page: Page = {
    facts: [aboutOf(session)],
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
    page.facts.push(...usageOf(info?.time, info?.modelID, info?.tokens));
  }
  return { ...page, more: stored.length === PAGE_MESSAGES };
}

function readFirst({ path, conversationId: id }: Source, from: number): Page {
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

const databaseSources = (path: string, walk: Walk): Source[] =>
  ((walk.file(path) && walk.attempt(path, () => conversationsIn(path))) ?? []).map((row) => ({ ...row, path, grows: false }));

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
  envFor: (root): Env => (isFile(root) ? { OPENCODE_DB: root } : { XDG_DATA_HOME: dirname(root), OPENCODE_DB: DATABASE }),

  fileIn(env) {
    const configDir = dataDirOf(env);
    const path = databaseOf({ configDir, env: () => env });
    return DATABASES.test(path) && realFolder(dirname(path)) === realFolder(configDir) ? undefined : path;
  },

  isOpenedIn: ({ path }, place) => realFolder(path) === realFolder(databaseOf(place)),

  list(root, walk) {
    const databases = isFile(root) ? walk.list(dirname(root), /./).filter((path) => path === root) : walk.list(root, DATABASES);
    const current = databases.flatMap((path) => databaseSources(path, walk));
    const moved = new Set(current.map(({ conversationId }) => conversationId));
    return [...current, ...treeSources(join(root, 'storage'), walk).filter(({ conversationId }) => !moved.has(conversationId))];
  },

  read(source, cursor) {
    const from = cursor?.position ?? 0;
    if (isTree(source)) return readTree(source, from);
    const state = cursor?.state ?? conversationsIn(source.path, source.conversationId)[0]?.generation;
    const page = (state === 2 ? readSecond : readFirst)(source, from);
    return { ...page, cursor: { ...page.cursor, state } };
  },

  belongings(source, place) {
    const { path, conversationId: id } = source;
    const files = () => treeFiles(join(place.configDir, 'storage'), id);
    if (isTree(source)) return { files: () => [...files(), path], shared: async () => [] };
    const why = () =>
      hasConversation(path, id)
        ? 'it keeps the rows that OpenCode 2.x copied, which only 1.x deletes'
        : 'the tool does not overwrite deleted rows, and it also keeps a list of typed prompts';
    return {
      files,
      native: { programs: PROGRAMS, run: () => deleteNatively(place, path, id) },
      shared: async () => [{ path, why: why() }],
    };
  },
};
