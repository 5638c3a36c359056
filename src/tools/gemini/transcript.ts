// A conversation's transcript: reading, watching and deleting it.
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { listDir, readLines, statOf, watchFiles } from '../files.js';
import type { Place, Transcript } from '../tool.js';
import { filesOf, isNamedFor, projectDir } from './chats.js';
import { entriesIn, type Row, replay, rowsOf } from './rows.js';

const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** Visits every row after a position, and returns the position after them. */
export function scan(path: string, from: number, visit: (row: Row) => void): number {
  for (let position = from; ; ) {
    const { lines, next } = readLines(path, position);
    if (next === position) return position;
    for (const row of rowsOf(lines)) visit(row);
    position = next;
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

/** What the tool's own --delete-session removes. That command needs a login, and takes every file whose id starts alike. */
function belongings(project: string, id: string): string[] {
  const subagents = listDir(join(project, 'chats', id)).map((name) => basename(name, '.jsonl'));
  const artefacts = [id, ...subagents.filter((name) => ID.test(name))].flatMap((owner) => [
    join(project, 'logs', `session-${owner}.jsonl`),
    join(project, 'tool-outputs', `session-${owner}`),
    join(project, owner),
  ]);
  return [...artefacts, join(project, 'chats', id)];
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
      const { lines, next } = readLines(locate()?.path ?? '', from);
      return { entries: entriesIn(rowsOf(lines)), next };
    },
    watch(changed) {
      const project = projectDir(place);
      return project ? watchFiles(join(project, 'chats'), (name) => isNamedFor(id, name), changed) : () => undefined;
    },
    async remove() {
      const project = projectDir(place);
      if (!project || !ID.test(id)) return;
      for (const path of [...belongings(project, id), ...filesOf(place, id)]) await rm(path, { recursive: true, force: true });
    },
  };
}
