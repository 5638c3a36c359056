// What a command declares. One mechanism, in program.ts, parses, resolves, runs and prints them all.
import type { Client } from '../client/client.js';
import type { Environment } from '../protocol/home.js';
import type { Target } from '../protocol/keys.js';
import type { Style } from './style.js';
import type { Terminal } from './terminal.js';

export interface Context {
  /** Connects at its first call, starting the daemon if none runs. */
  client: Client;
  env: Environment;
  terminal: Terminal;
  /** `--agent` and `--host`, as given. */
  scope: { agentId: string | undefined; host: string | undefined };
  /** What a typed key means, given those flags and the standing selection. */
  target(key: string): Target;
}

/** `value` is what `--json` prints. People get `text` on stdout and `note` on stderr, made from a copy that is safe to print. */
export interface Outcome<T = unknown> {
  value: T;
  exit?: number;
  text?(value: T, style: Style): string;
  note?(value: T, style: Style): string;
}

export const outcome = <T>(value: T, rest: Omit<Outcome<T>, 'value'> = {}): Outcome => ({ value, ...rest });

export type Option = [flags: string, description: string, parse?: (value: string, previous: never) => unknown];

export interface Command<Args = never, Options = never> {
  /** Such as `send <key> <text>` or `daemon start`. */
  usage: string;
  summary: string;
  options?: Option[];
  examples: string[];
  /** It acts on this machine, and refuses another `--host`. */
  local?: true;
  run(context: Context, args: Args, options: Options): Promise<Outcome>;
}
