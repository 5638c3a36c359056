// Gemini CLI. docs/tools/gemini.md lists the behaviour that this folder relies on.

import { homedir } from 'node:os';
import { join } from 'node:path';
import { heldByFlag } from '../processes.js';
import type { Launch, Tool } from '../tool.js';
import { actionOf } from './action.js';
import { archive } from './archive.js';
import { filesOf } from './chats.js';
import { GeminiDriver } from './driver.js';
import { DIR, installExtension } from './extension.js';
import { prepareResume } from './resume.js';
import { openTranscript } from './transcript.js';
import { normalise } from './typing.js';

/** A new conversation gets no id from us: the tool restarts itself with the same arguments, and refuses an id that exists. */
function openingArgs(launch: Launch): string[] {
  const { opening } = launch;
  if (opening.kind === 'fork') return [`--session-file=${filesOf(launch, opening.from)[0] ?? opening.from}`];
  return opening.kind === 'resume' ? [`--resume=${opening.id}`] : [];
}

export const gemini: Tool = {
  name: 'gemini',
  executable: () => 'gemini',
  release: { package: '@google/gemini-cli', version: '0.72.0' },
  startDeadlineMs: 60_000,
  childMarkers: /^GEMINI_CLI(_(IN_SHELL|NO_RELAUNCH|SIGNALBOX_\w+))?$/,
  reservedArgs:
    /^(-[a-z]*[eimprsw][a-z]*(=|$)|--(resume|session-(id|file)|prompt(-interactive)?|model|extensions|worktree|sandbox|screen-reader|(experimental-)?acp)(=|$))/,
  actionOf,
  takes: ['model', 'role'],
  resumesWith: ['model', 'role'],
  lacks: { steer: 'It takes text during a turn only with an Enter, which could approve a dialog. Send it without --steer.' },
  configDir: (env) => join(env.GEMINI_CLI_HOME || env.HOME || homedir(), '.gemini'),

  plan(launch, { model, role, args }) {
    if (launch.opening.kind === 'resume') prepareResume(launch);
    return {
      argv: [launch.executable, ...args, ...openingArgs(launch), ...(model ? [`--model=${model}`] : [])],
      env: installExtension(launch, role),
    };
  },

  connect: (launch, seat) => new GeminiDriver(launch, seat),
  conversations: {
    open: openTranscript,
    ...heldByFlag(/^gemini(\.js)?$/, ['-r', '--resume', '--session-id'], DIR),
    normalise,
    fork: 'copies',
    archive,
  },
};
