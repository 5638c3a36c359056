// A thread's transcript: its rollout file, after the parts of other rollouts that it continues.
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { readLines, statOf, watchFiles } from '../files.js';
import type { Entry, Place, Transcript } from '../tool.js';
import { findRollout, foldersOf, isRolloutOf } from './home.js';
import { entriesOf, fieldsOf, learn, parseRow, stringOf, type TurnFacts } from './rows.js';

/** The first `bytes` of a file. */
interface Part {
  path: string;
  bytes: number;
}

/** A fork's file holds only its own turns, and its first row says where the rest is. Undefined until that row is whole. */
function pastOf(place: Place, path: string, seen: string[] = []): Part[] | undefined {
  const [first] = readLines(path, 0).lines;
  if (first === undefined) return undefined;
  const { thread_id, end_byte_offset: bytes } = fieldsOf(parseRow(first).payload.history_base);
  const base = findRollout(place, stringOf(thread_id) ?? '');
  if (!base || typeof bytes !== 'number' || seen.includes(base)) return [];
  return [...(pastOf(place, base, [...seen, base]) ?? []), { path: base, bytes }];
}

function readPart({ path, bytes }: Part, from: number): { lines: string[]; next: number } {
  const { lines, next } = readLines(path, from);
  if (next <= bytes) return { lines, next: next === from && Number.isFinite(bytes) ? bytes : next };
  let position = from;
  const within = (line: string) => {
    position += Buffer.byteLength(line) + 1;
    return position <= bytes;
  };
  return { lines: lines.filter(within), next: bytes };
}

export function openTranscript(place: Place, id: string): Transcript {
  let found: { path: string; past: Part[] } | undefined;
  const turns = new Map<unknown, TurnFacts>();

  function locate(): typeof found {
    if (found && statOf(found.path)) return found;
    const path = findRollout(place, id);
    const past = path === undefined ? undefined : pastOf(place, path);
    found = path && past ? { path, past } : undefined;
    return found;
  }

  function entriesIn(line: string): Entry[] {
    const row = parseRow(line);
    const turn = row.payload.turn_id ?? fieldsOf(row.payload.internal_chat_message_metadata_passthrough).turn_id;
    const facts = learn(turns.get(turn) ?? {}, row);
    if (turn) turns.set(turn, facts);
    return entriesOf(row, facts);
  }

  return {
    exists: () => locate() !== undefined,
    end() {
      const file = locate();
      return file ? file.past.reduce((sum, { bytes }) => sum + bytes, statOf(file.path)?.size ?? 0) : 0;
    },
    read(from) {
      const file = locate();
      let start = 0;
      for (const part of file ? [...file.past, { path: file.path, bytes: Number.POSITIVE_INFINITY }] : []) {
        if (from < start + part.bytes) {
          const { lines, next } = readPart(part, from - start);
          return { entries: lines.flatMap(entriesIn), next: start + next };
        }
        start += part.bytes;
      }
      return { entries: [], next: from };
    },
    watch(changed) {
      const stops = foldersOf(place, id).map((folder) => watchFiles(folder, (name) => isRolloutOf(id, name), changed));
      return () => {
        for (const stop of stops) stop();
      };
    },
  };
}

export async function hasMessage(place: Place, id: string, messageId: string): Promise<boolean> {
  const transcript = openTranscript(place, id);
  for (let from = 0; ; await yieldTurn()) {
    const { entries, next } = transcript.read(from);
    if (entries.some((entry) => entry.kind === 'prompt' && entry.messageId === messageId)) return true;
    if (next === from) return false;
    from = next;
  }
}
