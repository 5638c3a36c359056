// What Signalbox needs to know about a CLI. Each folder beside this file answers it for one tool.
import type { Dialog, DialogOption, Evidence, Message, Refusal } from '../protocol/types.js';
import type { Pane } from '../terminal/pane.js';
import type { Screen } from '../terminal/screen.js';
import type { Archive } from './archive.js';

export type Env = Record<string, string>;

export interface Tool {
  name: string;
  /** The program to look for on the session's PATH. */
  executable(env: Env): string;
  /** The npm release that the tests run against. */
  release?: { package: string; version: string };
  startDeadlineMs: number;
  /** The variables by which it marks its children. A tool that inherits them takes itself for one. */
  childMarkers?: RegExp;
  /** Arguments that would take the conversation or its signals out of our hands. */
  reservedArgs?: RegExp;
  /** The settings that it takes at launch, and those of them that it honours when it resumes a conversation. */
  takes: readonly ('model' | 'role')[];
  resumesWith: readonly ('model' | 'role' | 'cwd')[];
  /** What it cannot do, each with the sentence that a user gets on asking for it. */
  lacks: Partial<Record<Feature, string>>;
  configDir(env: Env): string | null;
  /** Writes what a launch needs into its folder, and says what to run. */
  plan(launch: Launch, settings: Settings): Plan | Promise<Plan>;
  /** Starts following a launch: a new one, one found after a restart of the daemon, or one that has ended. */
  connect(launch: Launch, seat: Seat): Driver;
  conversations?: Conversations;
  /** What a permission request would do. Undefined unless this is all that a yes would grant. */
  actionOf?(request: NonNullable<Dialog['request']>): Action | undefined;
}

/**
 * `cwd` is set where the request names a folder. A `tool` is one of MCP's or of the web, with any input.
 * With `searched`, a file that is not at `path` is looked for in other folders.
 */
export type Action =
  | { kind: 'command'; command: string; cwd?: string | undefined }
  | { kind: 'edit' | 'read'; path: string; searched?: boolean }
  | { kind: 'tool'; name: string };

export type Feature = 'steer' | 'images' | 'commands' | 'switch-model' | 'fork';

export interface Plan {
  /** Every process that it starts must end when it does, and when its process group gets SIGHUP. */
  argv: string[];
  /** Added to the session's environment, for this launch. */
  env?: Env;
}

/** The conversation to open. `id` is a proposal for `fresh` and `fork`: a tool that mints its own reports that one. */
export type Opening = { kind: 'fresh' | 'resume'; id: string } | { kind: 'fork'; id: string; from: string };

/** Where a session's conversations are kept. */
export interface Place {
  configDir: string;
  cwd: string;
  /** The session's environment, for running the tool's own commands. */
  env(): Env;
}

export interface Launch extends Place {
  /** A private folder that lasts as long as this launch is the session's latest. */
  dir: string;
  executable: string;
  opening: Opening;
}

export interface Settings {
  model: string | null;
  role: string | null;
  args: string[];
}

/** A driver's hold on its session. */
export interface Seat {
  /** Absent when the launch has ended and its pane has gone. */
  pane: Pane | undefined;
  /** Says that a signal of the tool's has changed, so that the session looks again. */
  changed(): void;
  /** Tests after every look; false if the time runs out or the tool ends. */
  until(test: () => boolean, timeoutMs: number): Promise<boolean>;
}

export interface Driver {
  /** For a driver that must ask its tool before it can observe. Looks wait for it, so it has a deadline and never rejects. */
  readonly caughtUp?: Promise<void> | undefined;
  /** Each conversation that this launch's own process has opened, in order. `began` is false for one that it resumed. */
  opened(): { id: string; began: boolean }[];
  /** `ready` says that this launch has shown its composer before, and so is past `starting`. */
  observe(screen: Screen, ready: boolean): Observation;
  /** How to hand a prompt over, given the latest observation. `discard` says that the composer holds text of ours. */
  prepare(prompt: Prompt, discard: boolean): Handover;
  /** Whether the composer held this prompt and nothing else at the latest observation. */
  shows(prompt: Prompt): boolean;
  /** Runs under the lock once `Paste.submit` has gone in, for a tool that can be seen to take those keys for something else. */
  afterSubmit?(prompt: Prompt): Promise<void>;
  /** The output of a prompt, for a tool with no transcript. */
  outputOf?(prompt: Prompt): Promise<string | null>;
  /** For a tool that takes prompts by API: whether it has this message. Undefined if it does not answer. */
  lookUp?(messageId: string): Promise<'present' | 'absent' | undefined>;
  /** Makes the next prompts go to another model, or throws, saying why. It must not change the user's settings. */
  switchModel?(model: string): Promise<void>;
  /** False while SIGKILL would harm the conversation. */
  mayKill?(): boolean;
  /** Answers the dialog of the latest observation. */
  answer(answer: Answer): Promise<void>;
  interrupt(): Promise<void>;
  /** Once the process is known to have ended. */
  afterEnd?(): void;
  dispose(): void;
}

export interface Observation {
  state: 'starting' | 'idle' | 'working' | 'waiting' | 'unknown';
  dialog?: SeenDialog;
  /**
   * Present when it is on screen and takes input. `pinned` says that its draft cannot be set aside and restored;
   * `scrolled`, that only a part of it shows.
   */
  composer?: { draft: string; pinned: boolean; scrolled?: boolean };
  /** Set when an interrupt does no harm although the screen is unknown. */
  interruptible?: boolean;
  evidence: Evidence[];
  /** Set when the verdict will change with time alone. */
  recheckMs?: number;
}

/** `identity` tells this dialog from every other of the launch, and is the same after a restart of the daemon. */
export type SeenDialog = Omit<Dialog, 'id'> & { identity: string };

export type Answer =
  | { kind: 'option'; option: DialogOption; text?: string | undefined }
  /** One for each question. */
  | { kind: 'replies'; replies: { chosen: DialogOption[]; text?: string | undefined }[] }
  | { kind: 'dismiss' };

export interface Prompt {
  text: string;
  /** Meant for the tool itself, not for the model. */
  command: boolean;
  /** Goes into the running turn. */
  steer: boolean;
  /** Paths of image files. */
  images: string[];
}

export type Handover = Paste | ApiCall | { kind: 'refuse'; reason: Refusal; detail: string };

export interface Paste {
  kind: 'paste';
  keys: string;
  /** Keys that submit, sent only once the composer shows the prompt. Absent if `keys` submit. */
  submit?: string;
  /** How long the tool may need to read the keys, if that is more than the usual 20 s a megabyte. */
  readMs?: number;
  /** Set when the tool keeps no record of this input: how long it must be idle before the input counts as done. */
  typed?: { settleMs: number };
}

export interface ApiCall {
  kind: 'api';
  /** Stored before the call, so that the message can be looked up after a crash. */
  messageId: string;
  /**
   * `refused` only when the tool certainly has not got the prompt; `withheld` when, besides, a paste could go astray.
   * `taken` is not yet proof. It has a deadline of its own.
   */
  deliver(): Promise<'taken' | 'refused' | 'withheld' | 'unknown'>;
  /** For when the call certainly did not arrive. Absent if pasting is not safe now, as with a draft. */
  fallback?: Paste | undefined;
}

/** One thing that happened in a conversation. `at` is in milliseconds since 1970. */
export type Entry = { at: number } & (
  | {
      kind: Message['kind'];
      text: string;
      /** For a prompt that the tool had queued: whether it began a turn or joined one. */
      via?: 'queue' | 'mid-turn';
      model?: string;
      /** For a prompt: the id that it was given by API. */
      messageId?: string;
    }
  | { kind: 'queued'; text: string; messageId?: string }
  | { kind: 'end'; outcome: 'completed' | 'failed' | 'interrupted'; error?: string }
);

export interface Transcript {
  /** Whether the tool can resume it. It is asked after every look until it says yes, so it must be cheap. */
  exists(): boolean;
  /** The position after its last entry. A position is any number that grows, such as a byte offset. */
  end(): number;
  /** Some of the entries after a position. There are no more once `next` equals `from`. */
  read(from: number): { entries: Entry[]; next: number };
  /** Returns the way to stop watching. */
  watch(changed: () => void): () => void;
}

export interface Running {
  pid: number;
  argv: string[];
}

export interface Conversations {
  open(place: Place, id: string): Transcript;
  /** The pids of the live processes that have a conversation open, where that is known. `running` lets many questions share one look. */
  holders(place: Place, id: string, running?: () => Running[]): number[];
  /** Set if a session's own process is never among them. */
  holdersOmitSessions?: boolean;
  /** A prompt with all that the tool may change in it taken out: equal for what was sent and what was recorded. */
  normalise(text: string): string;
  /** `copies`: a fork needs its parent only until it has a transcript of its own. `refers`: for ever. */
  fork: 'copies' | 'refers';
  archive: Archive;
}
