// What a launch's folder keeps for the next daemon. Each note is one private file, replaced whole.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseObject, readText } from '../files.js';
import type { Endpoint } from './api.js';

export interface Notes {
  began: { at: number };
  endpoint: Endpoint;
  /** The model for our prompts, as of `at`. `inPane` says that a pasted prompt would get it too. */
  model: { name: string; at: number; inPane: boolean };
  opened: { id: string; began: boolean; at: number }[];
  /** The latest messages that the server has accepted. It may store one long after it has answered. */
  taken: string[];
}

export function saveNote<Name extends keyof Notes>(dir: string, name: Name, value: Notes[Name]): void {
  const path = join(dir, `${name}.json`);
  writeFileSync(`${path}.new`, JSON.stringify(value), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

export const loadNote = <Name extends keyof Notes>(dir: string, name: Name) =>
  parseObject<Notes[Name]>(readText(join(dir, `${name}.json`)));
