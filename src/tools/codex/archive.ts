// All that Codex has stored, for history.
import { basename, join } from 'node:path';
import { type Archive, countOf, type Fact, promptListWith, type Source, type Walk } from '../archive.js';
import { type Fields, fieldsOf, stringOf } from '../fields.js';
import { listDir } from '../files.js';
import { readJsonl } from '../jsonl.js';
import type { Entry } from '../tool.js';
import { deleteThread, findRewinds, madeAt } from './home.js';
import { entriesOf, learn, type Row, rowOf, type TurnFacts, textOf } from './rows.js';
import { openTranscript } from './transcript.js';

const ID_IN_NAME = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=[_.])/;
/** What the tool itself says in the user's role. */
const INJECTED =
  /^\s*(<(environment_context|user_instructions|turn_aborted|user_shell_command|user_action|skill|subagent_notification)\b|# AGENTS\.md)/;

interface State extends TurnFacts {
  id?: string | undefined;
  /** Which of the thread's files is being read. */
  file?: number;
  forked?: boolean;
  turn?: string | undefined;
  totals?: string;
  /** The latest prompt and reply of an older file, and the kinds of row that have given each. */
  said?: Record<string, { text: string; rows: string[] }>;
}

/** Before rows were numbered, a message was recorded in any of three kinds of row, and often in two. */
function olderEntries(row: Row, state: State): Entry[] {
  const { at, payload } = row;
  const type = `${payload.type} ${payload.role ?? ''}`.trim();
  const kind = { user_message: 'prompt', 'message user': 'prompt', agent_message: 'reply', 'message assistant': 'reply' }[type];
  const text = textOf(payload.message ?? payload.content);
  const own = kind === 'prompt' || kind === 'reply' ? ([{ at, kind, text }] as const) : entriesOf(row, state);
  return own.filter((entry) => {
    if (entry.kind !== 'prompt' && entry.kind !== 'reply') return true;
    if (!entry.text.trim() || INJECTED.test(entry.text)) return false;
    const [last, start] = [state.said?.[entry.kind], entry.text.slice(0, 200)];
    const repeated = last?.text === start && !last.rows.includes(type);
    state.said = { ...state.said, [entry.kind]: { text: start, rows: [...(repeated ? last.rows : []), type] } };
    return !repeated;
  });
}

/** The counters are running totals, which a row may repeat and a fork may replay. */
function usageOf({ at, payload }: Row, state: State): Fact[] {
  const { total_token_usage: total, last_token_usage: last } = fieldsOf(payload.info);
  const totals = JSON.stringify(total);
  const isNew = last && totals !== state.totals && !(state.forked && !state.model);
  state.totals = totals ?? state.totals;
  if (!isNew) return [];
  const {
    input_tokens: input,
    cached_input_tokens: cached,
    cache_write_input_tokens: written,
    output_tokens: output,
  } = fieldsOf(last);
  const [cacheRead, cacheWrite] = [countOf(cached), countOf(written)];
  const tokens = { input: countOf(countOf(input) - cacheRead - cacheWrite), output: countOf(output), cacheRead, cacheWrite };
  return [{ kind: 'usage', at, id: `${state.turn} ${totals}`, model: state.model ?? 'unknown', ...tokens }];
}

function factsOf(fields: Record<string, unknown>, state: State): Fact[] {
  // The first releases wrote items with no envelope.
  const row = rowOf(fields.payload ? fields : { ...fields, type: 'response_item', payload: fields });
  const { type, payload } = row;
  if (type === 'session_meta') {
    // A later one is a parent's, copied with its rows.
    if (state.id) return [];
    [state.id, state.forked] = [stringOf(payload.id), Boolean(payload.forked_from_id)];
    return [
      { kind: 'about', cwd: stringOf(payload.cwd), forkOf: payload.history_base ? stringOf(payload.forked_from_id) : undefined },
    ];
  }
  const turn = stringOf(payload.turn_id) ?? state.turn;
  if (turn !== state.turn) [state.turn, state.firstPrompt] = [turn, undefined];
  Object.assign(state, learn(state, row));
  if (payload.type === 'token_count') return usageOf(row, state);
  if (payload.type === 'thread_name_updated') return [{ kind: 'about', title: stringOf(payload.thread_name) }];
  return fields.ordinal === undefined ? olderEntries(row, state) : entriesOf(row, state);
}

/** Each renaming adds a row. */
function titlesIn(configDir: string, walk: Walk): Map<unknown, string | undefined> {
  const titles = new Map<unknown, string | undefined>();
  const [path] = walk.list(configDir, /^session_index\.jsonl$/).filter((candidate) => walk.file(candidate));
  for (let from = 0; path; ) {
    const page = walk.attempt(path, () => readJsonl(path, from, { factsOf: (row: Fields) => [row] }));
    for (const { id, thread_name } of page?.facts ?? []) titles.set(id, stringOf(thread_name));
    if (!page?.more) break;
    from = page.cursor.position;
  }
  return titles;
}

export const archive: Archive = {
  envFor: (configDir) => ({ CODEX_HOME: configDir }),

  list(configDir, walk) {
    const rollouts = (dir: string): string[] =>
      walk.list(dir, /^(\d+|rollout-.*\.jsonl)$/).flatMap((path) => (path.endsWith('.jsonl') ? path : rollouts(path)));
    const threads = new Map<string, Source>();
    for (const path of ['sessions', 'archived_sessions'].flatMap((name) => rollouts(join(configDir, name))).sort()) {
      const file = walk.file(path);
      const conversationId = ID_IN_NAME.exec(basename(path))?.[0] ?? basename(path, '.jsonl');
      const first = threads.get(conversationId);
      if (!file) continue;
      // A rewind goes on in another file. The thread is then all of them, the abandoned turns included.
      const joined = first && {
        ...first,
        size: first.size + file.size,
        modifiedAt: Math.max(first.modifiedAt, file.modifiedAt),
        grows: false,
      };
      threads.set(conversationId, joined ?? { ...file, conversationId, grows: true });
    }
    const titles = titlesIn(configDir, walk);
    return [...threads.values()].map((thread) => ({ ...thread, title: titles.get(thread.conversationId) }));
  },

  read({ path, conversationId: id, grows }, cursor, { buffer, whole }) {
    const configDir = path.replace(/\/(archived_)?sessions\/[\d/]*[^/]+$/, '');
    const transcript = whole ? openTranscript({ configDir }, id) : undefined;
    if (transcript?.hasPast()) {
      const from = cursor?.position ?? 0;
      const { entries, next } = transcript.read(from);
      return { facts: entries, cursor: { position: next }, skipped: 0, more: next !== from };
    }
    const state: State = { ...fieldsOf(cursor?.state) };
    const rewinds = grows ? [] : findRewinds({ configDir }, id, madeAt(id));
    const files = [path, ...rewinds.sort()];
    const file = state.file ?? 0;
    const page = readJsonl<Record<string, unknown>>(files[file] ?? path, cursor?.position ?? 0, {
      buffer,
      factsOf: (row) => factsOf(row, state),
    });
    if (page.more || file + 1 >= files.length) return { ...page, cursor: { ...page.cursor, state } };
    // The next file takes up the totals from where it was rewound to, as a fork does.
    return { ...page, more: true, cursor: { position: 0, state: { id: state.id, forked: true, file: file + 1 } } };
  },

  belongings({ path, conversationId: id }, place) {
    const shared = () => promptListWith(join(place.configDir, 'history.jsonl'), id);
    const databases = () =>
      listDir(place.configDir)
        .filter((name) => /^(state|thread_history|logs)_\d+\.sqlite$/.test(name))
        .map((name) => ({ path: join(place.configDir, name), why: 'the tool does not overwrite the rows that it deletes' }));
    // The tool knows no thread by any other kind of name.
    if (!ID_IN_NAME.test(basename(path))) return { files: () => [path], shared };
    return {
      files: () => [join(place.configDir, 'tui-thread-reference-capabilities', id)],
      native: { programs: ['codex'], run: () => deleteThread(place, id) },
      shared: async () => [...(await shared()), ...databases()],
    };
  },
};
