// All that Gemini CLI has stored, for history.
import { basename, dirname, join } from 'node:path';
import { type Archive, countOf, type Fact, promptListWith, type Source, type Walk } from '../archive.js';
import { fieldsOf, textOf, UUID } from '../fields.js';
import { listDir, parseObject, readText, statOf } from '../files.js';
import { MAX_LINE_BYTES } from '../jsonl.js';
import { filesIn, headerOf, oldestFirst } from './chats.js';
import { callsOf, entriesIn, listOf, type Row } from './rows.js';
import { readRows } from './transcript.js';

const projectOf = (transcript: string) => dirname(dirname(transcript));

/** A message's versions, and a fork's copy of it, keep its id. */
function asidesOf(row: Row): Fact[] {
  const title = textOf(fieldsOf(row.$set).summary ?? row.summary);
  if (title) return [{ kind: 'about', title }];
  if (!row.tokens || !textOf(row.model)) return [];
  const { input, output, cached, thoughts, tool } = fieldsOf(row.tokens);
  const tokens = {
    input: countOf(countOf(input) + countOf(tool) - countOf(cached)),
    output: countOf(output) + countOf(thoughts),
    cacheRead: countOf(cached),
    cacheWrite: 0,
  };
  return [{ kind: 'usage', at: Date.parse(textOf(row.timestamp)) || 0, id: textOf(row.id), model: textOf(row.model), ...tokens }];
}

function sourcesIn(chats: string, walk: Walk): Source[] {
  const sourceOf = (path: string, conversationId: string, aside: boolean) =>
    [walk.file(path) ?? []].flat().map((file) => ({ ...file, conversationId, grows: true, aside }));
  const headers = walk.list(chats, /^session-.*\.jsonl$/).flatMap((path) => {
    // The tool itself writes a file with no header, if a live one is deleted.
    return walk.file(path) ? (headerOf(path) ?? { path, id: basename(path, '.jsonl'), began: '' }) : [];
  });
  // Of the files with one id, all but the oldest are a resume's empty twins.
  const transcripts = new Map(
    oldestFirst(headers)
      .reverse()
      .map(({ id, path }) => [id, path]),
  );
  const subagents = walk
    .list(chats, UUID)
    .flatMap((dir) => walk.list(dir, /\.jsonl$/, true).flatMap((path) => sourceOf(path, basename(dir), true)));
  // Older releases rewrote one JSON document. Resuming it makes a transcript of today's kind beside it.
  const documents = walk.list(chats, /^session-.*\.json$/).flatMap((path) => {
    const file = walk.file(path);
    const conversationId = (file && headerOf(path)?.id) ?? basename(path, '.json');
    return file && !transcripts.has(conversationId) ? { ...file, conversationId, grows: false } : [];
  });
  return [...[...transcripts].flatMap(([id, path]) => sourceOf(path, id, false)), ...subagents, ...documents];
}

function readDocument(path: string): ReturnType<typeof readRows> {
  const tooLong = (statOf(path)?.size ?? 0) > MAX_LINE_BYTES;
  const document = tooLong ? undefined : parseObject<Row>(readText(path)?.trim());
  // A document holds each call's result within the call.
  const rows = listOf(document?.messages)
    .map(fieldsOf)
    .flatMap((row) => {
      const results = listOf(row.toolCalls).flatMap((call) => listOf(fieldsOf(call).result));
      return results.length
        ? [row, { id: `${row.id} results`, type: 'user', timestamp: row.timestamp, content: results }]
        : [row];
    });
  return { rows: [{ summary: document?.summary }, ...rows], cursor: { position: 0 }, skipped: Number(!document) };
}

export const archive: Archive = {
  envFor: (configDir) => ({ GEMINI_CLI_HOME: dirname(configDir) }),
  list: (configDir, walk) =>
    walk
      .list(join(configDir, 'tmp'), /^[\w-]+$/)
      .flatMap((project) => walk.list(project, /^chats$/))
      .flatMap((chats) => sourcesIn(chats, walk)),

  read({ path, aside, grows }, cursor) {
    const { rows, ...page } = grows ? readRows(path, cursor?.position ?? 0) : readDocument(path);
    const cwd = cursor?.position || aside ? undefined : readText(join(projectOf(path), '.project_root'))?.trim();
    const entries = aside ? [] : entriesIn(rows, fieldsOf(cursor?.state));
    // The next page may begin with a later version of the model's last message.
    const last = rows.findLast(({ type }) => type === 'gemini');
    const state = last ? { id: last.id, toolCalls: callsOf(last).map(({ id }) => ({ id })) } : cursor?.state;
    const about: Fact[] = cwd ? [{ kind: 'about', cwd }] : [];
    return { ...page, facts: [...about, ...entries, ...rows.flatMap(asidesOf)], cursor: { ...page.cursor, state } };
  },

  /** What the tool's own --delete-session removes. That command also takes every other file whose id starts alike. */
  belongings({ path, conversationId: id }) {
    const [chats, project] = [dirname(path), projectOf(path)];
    const subagents = UUID.test(id) ? listDir(join(chats, id)).map((name) => basename(name, '.jsonl')) : [];
    const artefacts = [id, ...subagents]
      .filter((owner) => UUID.test(owner))
      .flatMap((owner) => [
        join(project, 'logs', `session-${owner}.jsonl`),
        join(project, 'tool-outputs', `session-${owner}`),
        join(project, owner),
        join(chats, owner),
      ]);
    return {
      files: () => [...new Set([...artefacts, ...filesIn(chats, id), path.replace(/l$/, ''), path])],
      // After /clear the list files prompts under the earlier id, so any prompt in it may be this conversation's.
      shared: () => promptListWith(join(project, 'logs.json'), '"message"'),
    };
  },
};
