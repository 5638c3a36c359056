// How each real tool is made to run with no account, for `doctor --probe`, the tests, the demo and the benchmarks.
import { claudeScripting } from '../claude/scripting.js';
import { codexScripting } from '../codex/scripting.js';
import { copilotScripting } from '../copilot/scripting.js';
import { geminiScripting } from '../gemini/scripting.js';
import { opencodeScripting } from '../opencode/scripting.js';
import type { Scripting } from './scripting.js';

export const SCRIPTING: Record<string, Scripting> = {
  claude: claudeScripting,
  codex: codexScripting,
  gemini: geminiScripting,
  opencode: opencodeScripting,
  copilot: copilotScripting,
};
