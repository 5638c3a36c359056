// When a resume has really finished. The tool first opens an empty twin of the conversation and shows its composer;
// only then does it delete the twin, load the transcript and write its id there again.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fieldsOf } from '../fields.js';
import { readText, statOf } from '../files.js';
import type { Launch } from '../tool.js';
import { filesOf } from './chats.js';
import type { Start } from './hooks.js';
import { resumability, scan } from './transcript.js';

const OFFSET = 'resume-offset';

/** Notes where the transcript ends. A twin left by a killed resume goes, or the tool's clean-up takes the transcript with it. */
export function prepareResume(launch: Launch): void {
  const [path = '', ...twins] = filesOf(launch, launch.opening.id);
  for (const twin of twins) if (!resumability(twin)()) rmSync(twin, { force: true });
  writeFileSync(join(launch.dir, OFFSET), `${statOf(path)?.size ?? 0}`);
}

export function hasLoaded(launch: Launch, { id, loads, file }: Start): boolean {
  if (!loads) return true;
  const [path] = filesOf(launch, id);
  if (!path || (file && file !== path && statOf(file))) return false;
  let loaded = false;
  scan(path, Number(readText(join(launch.dir, OFFSET)) ?? 0), (row) => {
    loaded ||= fieldsOf(row.$set).sessionId === id;
  });
  return loaded;
}
