// Our two hooks. They speak through files in the launch's folder, so they need no daemon and lose nothing without one.
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { shellWord } from '../../protocol/text.js';
import { isRunning, listDir, parseObject, readText, statOf } from '../files.js';

/** In seconds: about as long as the tool's timer can hold. A dialog may wait for days. */
const HOLD_SECONDS = 2_000_000;

const ON_START = `printf '%s %s\\n' "$PPID" "$(cat)" >> starts`;
// A held request of a subagent never reaches the screen, so that one is let through at once.
const ON_ASK = `r=$(cat); case $r in *'"agent_id":'*) exit 0;; esac; mkfifo $$.fifo && printf %s "$r" > $$.ask && kill -0 $PPID && exec cat $$.fifo`;

export function hookSettings(dir: string): string {
  const hook = (script: string, timeout: number) => [
    { hooks: [{ type: 'command', timeout, command: `exec 2>/dev/null; cd ${shellWord(dir)} || exit 0; ${script}; exit 0` }] },
  ];
  const hooks = { SessionStart: hook(ON_START, 10), PermissionRequest: hook(ON_ASK, HOLD_SECONDS) };
  return JSON.stringify({ disableAllHooks: false, hooks });
}

export interface Start {
  pid: number;
  id: string;
  source: string;
}

/** The conversations opened by the process that reported first. Any later process is one that the agent started. */
export function readStarts(dir: string): Start[] {
  const starts = (readText(join(dir, 'starts')) ?? '').split('\n').flatMap((line) => {
    const payload = parseObject<{ session_id?: string; source?: string }>(line.slice(line.indexOf(' ')));
    return payload?.session_id ? [{ pid: Number.parseInt(line, 10), id: payload.session_id, source: payload.source ?? '' }] : [];
  });
  return starts.filter(({ pid }) => pid === starts[0]?.pid);
}

/** A permission request whose hook waits for our answer, while the same dialog is on screen. */
export interface Ask {
  pid: number;
  at: number;
  tool: string;
  input: Record<string, unknown>;
  suggestions: Record<string, unknown>[];
}

interface Payload {
  tool_name: string;
  tool_input?: Ask['input'];
  permission_suggestions?: Ask['suggestions'];
}

/** Oldest first. */
export function readAsks(dir: string): Ask[] {
  const asks = listDir(dir).flatMap((name) => {
    const payload = name.endsWith('.ask') ? parseObject<Payload>(readText(join(dir, name))) : undefined;
    if (!payload) return [];
    const { tool_name: tool, tool_input: input = {}, permission_suggestions: suggestions = [] } = payload;
    return [{ pid: Number.parseInt(name, 10), at: statOf(join(dir, name))?.mtimeMs ?? 0, tool, input, suggestions }];
  });
  return asks.sort((a, b) => a.at - b.at);
}

export const isHeld = (ask: Ask) => isRunning(ask.pid);

/** Ends a hook, with a decision or with none. False if it had gone already. */
export async function release(dir: string, ask: Ask, decision?: object): Promise<boolean> {
  const fifo = join(dir, `${ask.pid}.fifo`);
  rmSync(join(dir, `${ask.pid}.ask`), { force: true });
  try {
    // This open fails where a plain one would wait for ever: when nobody reads.
    const pipe = new Socket({ fd: openSync(fifo, constants.O_WRONLY | constants.O_NONBLOCK), readable: false });
    const output = decision ? { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } } : {};
    await finished(pipe.end(JSON.stringify(output)));
    return true;
  } catch {
    return false;
  } finally {
    rmSync(fifo, { force: true });
  }
}
