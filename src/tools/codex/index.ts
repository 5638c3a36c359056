// Codex: its terminal UI, on an app server of the session's own. docs/tools/codex.md lists what this folder relies on.

import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Tool } from '../tool.js';
import { actionOf } from './action.js';
import { archive } from './archive.js';
import { CodexDriver } from './driver.js';
import { holders } from './home.js';
import { planLaunch } from './launch.js';
import { openTranscript } from './transcript.js';

export const codex: Tool = {
  name: 'codex',
  executable: () => 'codex',
  release: { package: '@openai/codex', version: '0.177.3' },
  startDeadlineMs: 45_000,
  childMarkers: /^CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX|SANDBOX_NETWORK_DISABLED)$/,
  reservedArgs:
    /^(-[mC]|--$|--(model|cd|remote[\w-]*|cloud|no-daemon|worktree|last)(=|$)|(-c=?|--config=)?(tui\.terminal_title|hooks\.(state|SessionStart))\s*=)/,
  actionOf,
  takes: ['model', 'role'],
  resumesWith: ['model', 'cwd'],
  lacks: {},
  configDir: (env) => env.CODEX_HOME || join(env.HOME || homedir(), '.codex'),
  plan: planLaunch,
  connect: (launch, seat) => new CodexDriver(launch, seat),
  conversations: { open: openTranscript, holders, normalise: (text) => text.trim(), fork: 'refers', archive },
};
