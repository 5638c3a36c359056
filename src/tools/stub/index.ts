// How each real tool is made to run with no account, for the tests, the demo and the benchmarks. Not part of the package.
import { claudeScripting } from '../claude/scripting.js';
import type { Env } from '../tool.js';
import type { Dialect } from './server.js';

export interface Scripting {
  dialect(): Dialect;
  /** Prepares a throwaway home in which the tool opens at its prompt in `project`. Returns the variables that it needs. */
  prepare(place: { home: string; project: string; url: string }): Env;
}

export const SCRIPTING: Record<string, Scripting> = { claude: claudeScripting };
