// For a tool that keeps no list of what it has open: the processes that were started on a conversation. Only Linux shows them.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { listDir, parentOf } from './files.js';
import type { Conversations, Running } from './tool.js';

/** The program is the first word, or the script after an interpreter and its options. */
const INTERPRETER = /^(node|nodejs|bun)$/;

/** Nothing for a process that has ended or is another user's. */
function wordsOf(pid: number, file: 'cmdline' | 'environ'): string[] {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0');
  } catch {
    return [];
  }
}

export const runningNow = (): Running[] =>
  listDir('/proc').flatMap((name) => (/^\d+$/.test(name) ? { pid: Number(name), argv: wordsOf(Number(name), 'cmdline') } : []));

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
      const names = wordsOf(pid, 'environ').map((variable) => variable.split('=')[0]);
      return names.includes('SIGNALBOX_SESSION') && names.includes(mark);
    };
    return pids.filter((pid) => !inSession(pid) && !pids.includes(parentOf(pid)));
  },
});
