// How history finds and reads all that a tool has stored, whoever started it.
import { readFile } from 'node:fs/promises';
import { SignalboxError } from '../protocol/errors.js';
import type { Erasure, Tokens } from '../protocol/types.js';
import type { Entry, Env, Place } from './tool.js';

export interface Archive {
  /** The variables that move the tool's store, and their values for a store in this config folder. */
  envFor(configDir: string): Env;
  /** For a tool that can be told to keep its conversations in one file outside that folder: the file. It then stands for a folder. */
  fileIn?(env: Env): string | undefined;
  /** For a tool that opens only one of the files that may hold a conversation: whether this is the one that a session opens. */
  isOpenedIn?(source: Source, place: Place): boolean;
  /** Every source under a config folder. All that it touches goes through `walk`, so a bad folder stops nothing. */
  list(configDir: string, walk: Walk): Source[];
  /**
   * Some of a source's facts, from a cursor that an earlier page gave, or from its start.
   * `whole` is for a person to read: with results, and with a past that is stored in another source.
   */
  read(source: Source, cursor: Cursor | undefined, options: { whole: boolean; buffer?: Buffer }): Page;
  /** What deleting a conversation takes. Asking touches nothing. */
  belongings(source: Source, place: Place): Belongings;
}

export interface Belongings {
  /** Files and folders under the config folder that are the conversation's alone. They need not exist. */
  files(): string[];
  /** The same, among temporary files. */
  scratch?: string[];
  /** The tool's own delete command, where files alone will not do. It runs first, and needs one of these programs. */
  native?: { programs: string[]; run(): Promise<void> };
  /** Deletes a second copy from a database of the tool's. */
  rows?: () => void;
  /** The shared files that still hold some of its text afterwards. */
  shared(): Promise<Erasure['stayed']>;
}

export interface FileState {
  path: string;
  size: number;
  /** In milliseconds since 1970. */
  bornAt: number;
  modifiedAt: number;
}

/** One file, or one conversation's rows in a database. It has changed when its size or its time has. */
export interface Source extends FileState {
  conversationId: string;
  /** Lines are only ever added to it, and a cursor's position is a byte offset. Otherwise any change reads it afresh. */
  grows: boolean;
  /** For a tool that keeps its titles apart from its transcripts. */
  title?: string | undefined;
  /** A subagent's: its model calls count for the conversation, but it is no conversation itself. */
  aside?: boolean;
}

export interface Walk {
  /** The paths in a folder that pass the test on their name. With `quiet`, its changes need not be watched. */
  list(dir: string, name: RegExp, quiet?: boolean): string[];
  /** Undefined for what is not a regular file. */
  file(path: string): FileState | undefined;
  /** The result, or undefined if reading `path` throws. */
  attempt<T>(path: string, read: () => T): T | undefined;
}

export interface Cursor {
  position: number;
  /** What the reader must remember between pages, as JSON. */
  state?: unknown;
}

export interface Page<Item = Fact> {
  facts: Item[];
  /** Absent if there is nothing more for now. */
  more?: boolean;
  cursor: Cursor;
  /** Lines that were damaged or too long. */
  skipped: number;
}

export type Fact =
  | Entry
  /** One model call. Records with the same `id`, in any source of the tool, are the same call. `input` is less the cached tokens. */
  | ({ kind: 'usage'; at: number; id: string; model: string } & Tokens)
  /** `named` says that a person chose the title, which no generated one replaces. */
  | { kind: 'about'; cwd?: string; title?: string; named?: boolean; forkOf?: string };

export const isEntry = (fact: Fact): fact is Entry => fact.kind !== 'usage' && fact.kind !== 'about';

export const onlyDeletedBy = (program: string) =>
  new SignalboxError('tool-not-found', `Only ${program} can delete this conversation.`, 'Install it, or put it on the PATH.');

/** A count from another program's file. */
export const countOf = (value: unknown) => (typeof value === 'number' && value > 0 && value < 2 ** 40 ? Math.round(value) : 0);

/** For `Belongings.shared`: a tool's own list of typed prompts, if it has any that hold this text. */
export async function promptListWith(path: string, text: string): Promise<Erasure['stayed']> {
  const list = await readFile(path).catch(() => undefined);
  return list?.includes(text) ? [{ path, why: "it is the tool's list of typed prompts, which all conversations share" }] : [];
}
