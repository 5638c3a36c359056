// How each real tool is made to run with no account, for `doctor --probe`, the tests, the demo and the benchmarks.
import { claudeScripting } from '../claude/scripting.js';
import type { Scripting } from './scripting.js';

export const SCRIPTING: Record<string, Scripting> = { claude: claudeScripting };
