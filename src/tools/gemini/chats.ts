// Where Gemini CLI keeps the files of a conversation.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { headOf, listDir, parseObject, readText, realFolder, statOf } from '../files.js';
import type { Place } from '../tool.js';

/** A header starts with the id, a hash and the time, whatever follows them. */
const HEADER_BYTES = 1024;

/** The tool's own folder for a working folder. It is named at the first launch there. */
export function projectDir({ configDir, cwd }: Place): string | undefined {
  const registry = parseObject<{ projects?: Record<string, unknown> }>(readText(join(configDir, 'projects.json')));
  const slug = registry?.projects?.[realFolder(cwd)];
  return typeof slug === 'string' && /^[\w-]+$/.test(slug) ? join(configDir, 'tmp', slug) : undefined;
}

export const isNamedFor = (id: string, name: string) => name.startsWith('session-') && name.endsWith(`-${id.slice(0, 8)}.jsonl`);

interface Header {
  path: string;
  id: string;
  began: string;
}

export function headerOf(path: string): Header | undefined {
  const head = headOf(path, HEADER_BYTES);
  const [id, began = '~'] = ['sessionId', 'startTime'].map((key) => new RegExp(`"${key}": ?"([^"]+)"`).exec(head)?.[1]);
  return id === undefined ? undefined : { path, id, began };
}

export const oldestFirst = (headers: Header[]) =>
  headers.toSorted((a, b) => Number(a.began > b.began) - Number(a.began < b.began));

/** The transcript, and then any empty twin that a resume has made. A name holds only the start of the id. */
export function filesIn(chats: string, id: string): string[] {
  const headers = listDir(chats).flatMap((name) => (isNamedFor(id, name) && headerOf(join(chats, name))) || []);
  return oldestFirst(headers).flatMap((header) => (header.id === id ? header.path : []));
}

export function filesOf(place: Place, id: string): string[] {
  const project = projectDir(place);
  return project ? filesIn(join(project, 'chats'), id) : [];
}

/**
 * Each launch deletes the folder's transcripts that have no prompt yet, those of running tools too. Such a tool would go on in a
 * file with no header, which it cannot resume and which the next launch deletes.
 */
export function restoreHeader({ cwd }: Place, id: string, path: string): void {
  if (!isNamedFor(id, basename(path)) || statOf(path)) return;
  const [now, projectHash] = [new Date().toISOString(), createHash('sha256').update(realFolder(cwd)).digest('hex')];
  const header = { sessionId: id, projectHash, startTime: now, lastUpdated: now, kind: 'main' };
  try {
    writeFileSync(path, `${JSON.stringify(header)}\n`, { flag: 'wx' });
  } catch {
    // The tool was quicker, or its folder has gone.
  }
}
