// A plain terminal. It keeps no record of its input, so all that we know comes from its screen.
import { basename } from 'node:path';
import { bracketed, KEY } from '../../terminal/keys.js';
import { system } from '../system.js';
import type { Driver, Handover, Prompt, Seat, Tool } from '../tool.js';
import { observeShell, outputAfter } from './screen.js';

/** A shell without a line editor reads through the terminal driver, which drops what is over its limit on macOS. */
const MAX_PLAIN_LINE_BYTES = 1000;
const OUTPUT_ROWS = 5000;

function handoverOf(shell: string, { text }: Prompt): Handover {
  const command = text.replace(/\n+$/, '');
  const pastes = shell === 'zsh' || shell === 'fish';
  if (!pastes && shell !== 'bash' && Buffer.byteLength(command) > MAX_PLAIN_LINE_BYTES) {
    return { kind: 'refuse', reason: 'unsupported', detail: `${shell} may cut input over ${MAX_PLAIN_LINE_BYTES} bytes.` };
  }
  // Ctrl-V keeps a tab from completing and a line end from submitting.
  const keys = pastes ? bracketed(command) : command.replace(/[\t\n]/g, `${KEY.ctrl('v')}$&`);
  return { kind: 'paste', keys: keys + KEY.enter, typed: { settleMs: 0 } };
}

/** On macOS, /bin/sh runs another shell in its place. */
const isNamed = (command: string, shell: string) => command === shell || (shell === 'sh' && /^(ba|da|z)sh$/.test(command));

function connect(shell: string, { pane }: Seat): Driver {
  return {
    opened: () => [],
    observe: (screen, ready) =>
      observeShell(
        screen,
        isNamed(screen.command, shell) && (pane && system.status(pane.identity.pid)?.foreground) !== false,
        ready,
      ),
    prepare: (prompt) => handoverOf(shell, prompt),
    // A shell hands nothing back: a command at its prompt is a person's, recalled from its history.
    shows: () => false,
    outputOf: async ({ text }) => outputAfter((await pane?.scrollback(OUTPUT_ROWS)) ?? [], text),
    answer: async () => undefined,
    interrupt: async () => pane?.type(KEY.ctrl('c')),
    dispose: () => undefined,
  };
}

export const shell: Tool = {
  name: 'shell',
  executable: (env) => env.SHELL || '/bin/sh',
  startDeadlineMs: 10_000,
  takes: [],
  resumesWith: ['cwd'],
  lacks: {
    steer: 'A running command could take it for an answer.',
    images: 'A shell takes no images.',
    'switch-model': 'A shell has no model.',
    fork: 'A shell has no conversation.',
  },
  configDir: () => null,
  plan: ({ executable }, { args }) => ({ argv: [executable, ...args] }),
  connect: ({ executable }, seat) => connect(basename(executable), seat),
};
