// Codex's own folder: where a thread's rollout is, who has it open, and how it is deleted.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SignalboxError } from '../../protocol/errors.js';
import { findExecutable } from '../../terminal/executable.js';
import { listDir, readText, statOf } from '../files.js';
import type { Place } from '../tool.js';

const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const HOUR_MS = 3_600_000;
const DELETE_DEADLINE_MS = 60_000;

/** A rollout is filed under the local date of its making. The id holds the time, and the tool's zone may be any. */
export function foldersOf({ configDir }: Place, id: string): string[] {
  if (!ID.test(id)) return [];
  const madeAt = Number.parseInt(id.slice(0, 13).replace('-', ''), 16);
  const days = [-12, 0, 14].map((hours) => new Date(madeAt + hours * HOUR_MS).toISOString().slice(0, 10));
  return [...new Set(days)].map((day) => join(configDir, 'sessions', ...day.split('-')));
}

export const isRolloutOf = (id: string, name: string) => name.endsWith(`-${id}.jsonl`);

export function findRollout(place: Place, id: string): string | undefined {
  for (const folder of foldersOf(place, id)) {
    const name = listDir(folder).find((candidate) => isRolloutOf(id, candidate));
    if (name) return join(folder, name);
  }
  return undefined;
}

/** The writer of a thread holds a lock on a file. Only Linux says who that is. */
export function holders({ configDir }: Place, id: string): number[] {
  const inode = ID.test(id) && statOf(join(configDir, 'thread-writer-locks', `${id}.lock`))?.ino;
  if (!inode) return [];
  const locks = (readText('/proc/locks') ?? '').matchAll(/^\d+: FLOCK +\w+ +WRITE (\d+) \w+:\w+:(\d+) /gm);
  return [...locks].flatMap(([, pid, locked]) => (Number(locked) === inode ? Number(pid) : []));
}

/** By the tool's own command: a thread also has rows in several databases, and a fork may point into its file. */
export async function deleteThread(place: Place, id: string): Promise<void> {
  const env = { ...place.env(), CODEX_HOME: place.configDir };
  const executable = findExecutable('codex', place.env().PATH);
  if (!executable)
    throw new SignalboxError('tool-not-found', 'Only codex can delete its conversations.', 'Install it, or put it on the PATH.');
  try {
    await promisify(execFile)(executable, ['delete', '--force', id], { env, cwd: place.configDir, timeout: DELETE_DEADLINE_MS });
  } catch {
    const message = `codex did not delete the conversation ${id}. It keeps one that has a fork, or is open elsewhere.`;
    throw new SignalboxError('not-confirmed', message, `Delete the fork with \`codex delete\`, or end that process.`);
  }
}
