// A thread's transcript: its rollout file, after the parts of other rollouts that it continues.
import { dirname } from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { type Fields, fieldsOf, stringOf } from '../fields.js';
import { statOf, watchFiles } from '../files.js';
import { readJsonl } from '../jsonl.js';
import type { Entry, Place, Transcript } from '../tool.js';
import { findRewinds, findRollout, foldersOf, type Home, madeAt } from './home.js';
import { entriesOf, learn, type Row, rowOf, type TurnFacts } from './rows.js';

/** A rewind shortens a transcript, and positions must grow. So each rewind starts them this much higher. */
const REWIND_STEP = 2 ** 40;
/** How far from a rollout's end the call behind an open dialog is looked for. */
const RECENT_BYTES = 512 * 1024;

/** The first `bytes` of a file. */
interface Part {
  path: string;
  bytes: number;
}

function readRows({ path, bytes }: Part, from: number): { rows: Row[]; next: number } {
  const { facts, cursor } = readJsonl(path, from, { factsOf: (fields: Fields) => [rowOf(fields)] }, bytes);
  // A past that was cut short ends where it was meant to, so that the next part follows.
  return { rows: facts, next: cursor.position === from && Number.isFinite(bytes) ? bytes : cursor.position };
}

const whole = (path: string): Part => ({ path, bytes: Number.POSITIVE_INFINITY });

/** After a fork or a rewind, a file holds only its own turns, and its first row says where the rest is. Undefined until that row is whole. */
function pastOf(place: Home, path: string, seen: string[] = []): Part[] | undefined {
  const { rows, next } = readRows(whole(path), 0);
  if (!next) return undefined;
  const { thread_id, end_byte_offset: bytes } = fieldsOf(rows[0]?.payload.history_base);
  const base = findRollout(place, stringOf(thread_id) ?? '');
  if (!base || typeof bytes !== 'number' || seen.includes(base)) return [];
  return [...(pastOf(place, base, [...seen, base]) ?? []), { path: base, bytes }];
}

export function openTranscript(place: Home, id: string): Transcript & { path(): string | undefined; hasPast(): boolean } {
  let found: { path: string; past: Part[]; start: number } | undefined;
  let searchedTo = madeAt(id);
  const rewinds = new Set<string>();
  const turns = new Map<unknown, TurnFacts>();

  function locate(): typeof found {
    if (Number.isNaN(searchedTo)) return undefined;
    for (const rewind of findRewinds(place, id, searchedTo)) rewinds.add(rewind);
    searchedTo = Date.now();
    const ownId = (path: string) => path.slice(path.lastIndexOf('_'));
    const latest = [...rewinds].sort((a, b) => (ownId(a) < ownId(b) ? -1 : 1)).at(-1);
    const path = latest ?? found?.path ?? findRollout(place, id);
    if (path && path === found?.path && statOf(path)) return found;
    const past = path === undefined ? undefined : pastOf(place, path);
    found = path && past ? { path, past, start: rewinds.size * REWIND_STEP } : undefined;
    return found;
  }

  function entriesIn(row: Row): Entry[] {
    const turn = row.payload.turn_id ?? fieldsOf(row.payload.internal_chat_message_metadata_passthrough).turn_id;
    const facts = learn(turns.get(turn) ?? {}, row);
    if (turn) turns.set(turn, facts);
    return entriesOf(row, facts);
  }

  return {
    path: () => locate()?.path,
    hasPast: () => Boolean(locate()?.past.length || rewinds.size),
    exists: () => locate() !== undefined,
    end() {
      const file = locate();
      return file ? file.past.reduce((sum, { bytes }) => sum + bytes, file.start + (statOf(file.path)?.size ?? 0)) : 0;
    },
    read(from) {
      const file = locate();
      let start = file?.start ?? 0;
      for (const part of file ? [...file.past, whole(file.path)] : []) {
        if (from < start + part.bytes) {
          const { rows, next } = readRows(part, Math.max(0, from - start));
          return { entries: rows.flatMap(entriesIn), next: start + next };
        }
        start += part.bytes;
      }
      return { entries: [], next: from };
    },
    watch(changed) {
      const current = locate()?.path;
      const folders = [...(current ? [dirname(current)] : foldersOf(place, madeAt(id))), ...foldersOf(place, Date.now())];
      const stops = [...new Set(folders)].map((folder) => watchFiles(folder, (name) => name.includes(id), changed));
      return () => {
        for (const stop of stops) stop();
      };
    },
  };
}

/** What the model asked for in a recent call. */
export function callText(place: Place, id: string, callId: unknown): string | undefined {
  const path = openTranscript(place, id).path();
  const { rows = [] } = path ? readRows(whole(path), Math.max(0, (statOf(path)?.size ?? 0) - RECENT_BYTES)) : {};
  const entries = rows.filter(({ payload }) => payload.call_id === callId).flatMap((row) => entriesOf(row));
  return entries.flatMap((entry) => (entry.kind === 'call' ? entry.text : []))[0];
}

export async function hasMessage(transcript: Transcript, messageId: string): Promise<boolean> {
  for (let from = 0; ; await yieldTurn()) {
    const { entries, next } = transcript.read(from);
    if (entries.some((entry) => entry.kind === 'prompt' && entry.messageId === messageId)) return true;
    if (next === from) return false;
    from = next;
  }
}
