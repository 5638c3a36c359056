// Codex's own folder: where a thread's rollout is, who has it open, and how it is deleted.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SignalboxError } from '../../protocol/errors.js';
import { findExecutable } from '../../terminal/executable.js';
import { listDir, statOf } from '../files.js';
import { system } from '../system.js';
import type { Place } from '../tool.js';

export type Home = Pick<Place, 'configDir'>;

const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const DELETE_DEADLINE_MS = 60_000;

/** An id begins with the time of its making. */
export const madeAt = (id: string) => (ID.test(id) ? Number.parseInt(id.slice(0, 13).replace('-', ''), 16) : Number.NaN);

/** The folders of the rollouts made between two times. Each is filed under its local date, and the tool's zone may be any. */
export function foldersOf({ configDir }: Home, from: number, to = from): string[] {
  const folders: string[] = [];
  for (let day = Math.floor((from - 12 * HOUR_MS) / DAY_MS); day * DAY_MS <= to + 14 * HOUR_MS; day++) {
    folders.push(join(configDir, 'sessions', ...new Date(day * DAY_MS).toISOString().slice(0, 10).split('-')));
  }
  return folders;
}

const filesIn = (folders: string[], wanted: (name: string) => boolean) =>
  folders.flatMap((folder) => listDir(folder).flatMap((name) => (wanted(name) ? join(folder, name) : [])));

/** A thread's first rollout has the thread's id. A rewind begins another, whose own id follows that in its name. */
export const findRollout = (place: Home, rolloutId: string): string | undefined =>
  filesIn(foldersOf(place, madeAt(rolloutId)), (name) => name.endsWith(`${rolloutId}.jsonl`))[0];

export const findRewinds = (place: Home, id: string, since: number) =>
  filesIn(foldersOf(place, since, Date.now()), (name) => name.includes(`-${id}_`) && name.endsWith('.jsonl'));

/** The writer of a thread holds a lock on a file. */
export function holders({ configDir }: Place, id: string): number[] {
  const lock = join(configDir, 'thread-writer-locks', `${id}.lock`);
  return ID.test(id) && statOf(lock) ? system.lockers(lock) : [];
}

/** By the tool's own command: a thread also has rows in several databases, and a fork may point into its file. */
export async function deleteThread(place: Place, id: string): Promise<void> {
  const env = { ...place.env(), CODEX_HOME: place.configDir };
  const executable = findExecutable('codex', place.env().PATH) ?? 'codex';
  try {
    await promisify(execFile)(executable, ['delete', '--force', id], { env, cwd: place.configDir, timeout: DELETE_DEADLINE_MS });
  } catch {
    const message = `codex did not delete the conversation ${id}. It keeps one that has a fork, or is open elsewhere.`;
    throw new SignalboxError('not-confirmed', message, `Delete the fork with \`codex delete\`, or end that process.`);
  }
}
