// Claude Code. docs/tools.md lists the behaviour that this folder relies on.

import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Opening, Tool } from '../tool.js';
import { actionOf } from './action.js';
import { ClaudeDriver } from './driver.js';
import { hookSettings } from './hooks.js';
import { holders } from './registry.js';
import { archive, openTranscript } from './transcript.js';
import { normalise } from './typing.js';

function openingArgs(opening: Opening): string[] {
  if (opening.kind === 'fork') return ['--resume', opening.from, '--fork-session', '--session-id', opening.id];
  return [opening.kind === 'resume' ? '--resume' : '--session-id', opening.id];
}

export const claude: Tool = {
  name: 'claude',
  executable: () => 'claude',
  release: { package: '@anthropic-ai/claude-code', version: '2.1.358' },
  startDeadlineMs: 30_000,
  childMarkers: /^(CLAUDECODE|CLAUDE_PID|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_\w+|CHILD_SESSION|MESSAGING_\w+|EXECPATH))$/,
  reservedArgs: /^(-[cpr]$|--(settings|session-id|resume|continue|fork-session|print|bare|safe-mode|bg|background|model)(=|$))/,
  actionOf,
  takes: ['model', 'role'],
  resumesWith: ['model', 'role', 'cwd'],
  lacks: { 'switch-model': 'Its /model rewrites your settings. Use `signalbox restart --model`.' },
  configDir: (env) => env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'),

  plan({ dir, executable, opening }, { model, role, args }) {
    const file = (name: string, text: string) => {
      writeFileSync(join(dir, name), text);
      return join(dir, name);
    };
    return {
      argv: [
        executable,
        ...args,
        ...['--settings', file('settings.json', hookSettings(dir))],
        ...openingArgs(opening),
        ...(model ? [`--model=${model}`] : []),
        // With the snapshot on, a resumed conversation keeps the role that it began with.
        ...(role ? ['--append-system-prompt-file', file('role.txt', role), '--system-prompt-snapshot', 'off'] : []),
      ],
    };
  },

  connect: (launch, seat) => new ClaudeDriver(launch, seat),
  conversations: { open: openTranscript, holders, normalise, fork: 'copies', archive },
};
