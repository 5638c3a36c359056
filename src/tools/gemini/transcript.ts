// A conversation's transcript: reading and watching it.
import { join } from 'node:path';
import { statOf, watchFiles } from '../files.js';
import { readJsonl } from '../jsonl.js';
import type { Place, Transcript } from '../tool.js';
import { filesOf, isNamedFor, projectDir } from './chats.js';
import { entriesIn, type Row, replay } from './rows.js';

/** A page of rows as they are, since what one means depends on its neighbours. */
export function readRows(path: string, from: number) {
  const { facts: rows, ...page } = readJsonl(path, from, { factsOf: (row: Row) => [row] });
  return { ...page, rows };
}

/** Visits every row after a position, and returns the position after them. */
export function scan(path: string, from: number, visit: (row: Row) => void): number {
  for (let position = from; ; ) {
    const { rows, cursor } = readRows(path, position);
    if (cursor.position === position) return position;
    for (const row of rows) visit(row);
    position = cursor.position;
  }
}

/** Returns a test of whether the tool would resume a file. An interrupt can take a conversation's only prompt back. */
export function resumability(path: string): () => boolean {
  const messages = new Map<unknown, boolean>();
  let position = 0;
  return () => {
    if (!statOf(path)) return false;
    position = scan(path, position, (row) => replay(messages, row));
    return [...messages.values()].includes(true);
  };
}

export function openTranscript(place: Place, id: string): Transcript {
  let found: { path: string; resumable(): boolean } | undefined;
  const locate = () => {
    if (found && statOf(found.path)) return found;
    const [path] = filesOf(place, id);
    found = path ? { path, resumable: resumability(path) } : undefined;
    return found;
  };
  return {
    exists: () => locate()?.resumable() ?? false,
    end: () => statOf(locate()?.path ?? '')?.size ?? 0,
    read(from) {
      const { rows, cursor } = readRows(locate()?.path ?? '', from);
      return { entries: entriesIn(rows), next: cursor.position };
    },
    watch(changed) {
      const project = projectDir(place);
      return project ? watchFiles(join(project, 'chats'), (name) => isNamedFor(id, name), changed) : () => undefined;
    },
  };
}
