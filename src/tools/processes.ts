// For a tool that keeps no list of what it has open: the processes that were started on a conversation.
import { basename } from 'node:path';
import { system } from './system.js';
import type { Conversations } from './tool.js';

/** The program is the first word, or the script after an interpreter and its options. */
const INTERPRETER = /^(node|nodejs|bun)$/;

export const runningNow = system.running;

/** Whether a command line runs a program with a conversation's id as the value of one of these flags. */
export function opens([first = '', ...rest]: string[], program: RegExp, flags: string[], id: string): boolean {
  const script = INTERPRETER.test(basename(first)) ? rest.find((word) => !word.startsWith('-')) : first;
  if (!program.test(basename(script ?? ''))) return false;
  const own = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  // A fork only copies the conversation that it names.
  if (own.includes('--fork')) return false;
  return own.some((word, n) => flags.some((flag) => word === `${flag}=${id}` || (word === flag && own[n + 1] === id)));
}

/**
 * The holders by their command lines; a launcher and its child count as one. A session's own is left out: it may have moved
 * to another conversation, and its record says so. `mark` is a variable that this tool's launches get, and a shell's do not.
 */
export const heldByFlag = (
  program: RegExp,
  flags: string[],
  mark: string,
): Pick<Conversations, 'holders' | 'holdersOmitSessions'> => ({
  holdersOmitSessions: true,
  holders(_place, id, running = runningNow) {
    const pids = running().flatMap(({ pid, argv }) => (opens(argv, program, flags, id) ? pid : []));
    const inSession = (pid: number) => {
      const names = system.variables(pid).map((variable) => variable.split('=')[0]);
      return names.includes('SIGNALBOX_SESSION') && names.includes(mark);
    };
    return pids.filter((pid) => !inSession(pid) && !pids.includes(system.status(pid)?.parent ?? 0));
  },
});
