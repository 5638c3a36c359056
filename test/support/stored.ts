import { randomUUID } from 'node:crypto';
import { join } from 'node:path';

/** Stores a conversation as Claude Code would, and returns its id. */
export function store(
  box,
  text,
  { dir = join(box.home, '.claude'), cwd = '/srv/app', day = '2026-03-01', rows = [], id = randomUUID() } = {},
) {
  const lines = [{ type: 'user', message: { role: 'user', content: text } }, ...rows];
  box.write(
    join(dir, 'projects/p', `${id}.jsonl`),
    lines.map((row) => `${JSON.stringify({ ...row, cwd, timestamp: `${day}T12:00:00Z` })}\n`).join(''),
  );
  return id;
}
