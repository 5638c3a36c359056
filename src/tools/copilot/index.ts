// GitHub Copilot CLI. docs/tools/copilot.md lists the behaviour that this folder relies on.

import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import type { Env, Launch, Tool } from '../tool.js';
import { actionOf } from './action.js';
import { archive } from './archive.js';
import { CopilotDriver } from './driver.js';
import { writePlugin } from './extension.js';
import { forkConversation } from './fork.js';
import { programOf } from './program.js';
import { holders, openTranscript } from './transcript.js';

const ROLE_FOLDER = 'signalbox-role';

/** These choose a conversation, replace the terminal UI, or open a port that asks for no password. */
const RESERVED = [
  ...['session-id', 'resume', 'continue', 'connect', 'cloud', 'prompt', 'model', 'config-dir'],
  ...['ui-server', 'server', 'managed-server', 'headless', 'stdio', 'acp', 'port', 'host', 'listen'],
  ...['ahp', 'ahp-host', 'embedded-host', 'environment-host'],
];

const listIn = (value = '') => value.split(',').filter(Boolean);

function environmentOf({ dir, env }: Launch, role: string | null): Env {
  const { COPILOT_CLI_ENABLED_FEATURE_FLAGS: flags, COPILOT_CUSTOM_INSTRUCTIONS_DIRS: inherited } = env();
  // A session that an agent starts inherits that agent's role folder.
  const folders = listIn(inherited).filter((folder) => basename(folder) !== ROLE_FOLDER);
  if (role) {
    const folder = join(dir, ROLE_FOLDER);
    mkdirSync(folder);
    writeFileSync(join(folder, 'role.instructions.md'), `---\napplyTo: "**"\n---\n${role}\n`);
    folders.push(folder);
  }
  return {
    // --experimental would do this too, and is saved in the user's settings.
    COPILOT_CLI_ENABLED_FEATURE_FLAGS: [...new Set([...listIn(flags), 'EXTENSIONS'])].join(),
    COPILOT_CUSTOM_INSTRUCTIONS_DIRS: folders.join(),
  };
}

export const copilot: Tool = {
  name: 'copilot',
  executable: () => 'copilot',
  release: { package: '@github/copilot', version: '1.0.102' },
  startDeadlineMs: 60_000,
  childMarkers: /^COPILOT_(CLI|LOADER_PID|AGENT_SESSION_ID|CLI_BINARY_VERSION|CLI_RESOLVED_DIST_DIR)$/,
  reservedArgs: new RegExp(`^(-s?[pr]|--(${RESERVED.join('|')})(=|$))`),
  actionOf,
  takes: ['model', 'role'],
  resumesWith: ['model', 'role'],
  lacks: {},
  configDir: (env) => env.COPILOT_HOME || join(env.HOME || homedir(), '.copilot'),

  async plan(launch, { model, role, args }) {
    const { dir, executable, opening } = launch;
    const plugin = writePlugin(dir, Date.now());
    const id = opening.kind === 'fork' ? await forkConversation(launch, opening.from) : opening.id;
    return {
      // --session-id creates a conversation or resumes it.
      argv: [
        programOf(executable),
        ...args,
        `--plugin-dir=${plugin}`,
        `--session-id=${id}`,
        ...(model ? [`--model=${model}`] : []),
      ],
      env: environmentOf(launch, role),
    };
  },

  connect: (launch, seat) => new CopilotDriver(launch, seat),
  conversations: { open: openTranscript, holders, normalise: (text) => text.trim(), fork: 'copies', archive },
};
