import type { Command } from '../command.js';
import { agentLs } from './agent.js';
import { attach } from './attach.js';
import { audit } from './audit.js';
import { auto } from './auto.js';
import { cancel } from './cancel.js';
import { completion } from './completion.js';
import { daemonStart, daemonStatus, daemonStop } from './daemon.js';
import { deviceLs, deviceRm, pair } from './device.js';
import { diff } from './diff.js';
import { doctor } from './doctor.js';
import { events } from './events.js';
import { explain } from './explain.js';
import { fork } from './fork.js';
import { historyLs, historySearch } from './history/find.js';
import { historyExport, historyShow } from './history/read.js';
import { historyIndex } from './history/reindex.js';
import { historyResume } from './history/resume.js';
import { historyRm } from './history/rm.js';
import { historyUsage } from './history/usage.js';
import { hostAdd, hostLs, hostRm } from './host.js';
import { interrupt } from './interrupt.js';
import { label } from './label.js';
import { log } from './log.js';
import { ls } from './ls.js';
import { mcp } from './mcp.js';
import { create } from './new.js';
import { notifyTest } from './notify.js';
import { open } from './open.js';
import { peek } from './peek.js';
import { receipt } from './receipt.js';
import { receipts } from './receipts.js';
import { relayLs, relayRm } from './relay.js';
import { rename } from './rename.js';
import { reset } from './reset.js';
import { respond } from './respond.js';
import { restart } from './restart.js';
import { rm } from './rm.js';
import { run } from './run.js';
import { scheduleLs, scheduleRm } from './schedule.js';
import { send } from './send.js';
import { serve } from './serve.js';
import { daemonInstall, daemonUninstall } from './service.js';
import { status } from './status.js';
import { stop } from './stop.js';
import { wait } from './wait.js';
import { worktreeLs, worktreeRm } from './worktree.js';

/** Every command, under its heading in the help. */
export const GROUPS: Record<string, Command[]> = {
  Prompts: [run, send, wait, respond, interrupt, receipt, receipts, cancel],
  Sessions: [create, ls, status, peek, attach, log, explain, stop, restart, reset, fork, label, rename, rm],
  Worktrees: [diff, worktreeLs, worktreeRm],
  Automation: [scheduleLs, scheduleRm, relayLs, relayRm, auto, audit, events, notifyTest],
  History: [historyLs, historySearch, historyShow, historyExport, historyResume, historyRm, historyUsage, historyIndex],
  Hosts: [hostAdd, hostLs, hostRm, pair, deviceLs, deviceRm],
  'Set-up': [
    open,
    agentLs,
    daemonStart,
    daemonStatus,
    daemonStop,
    daemonInstall,
    daemonUninstall,
    serve,
    mcp,
    doctor,
    completion,
  ],
};

export const COMMANDS = Object.values(GROUPS).flat();

/** The words that name a command, and the arguments that follow them. */
export function partsOf({ usage }: Command): { names: string[]; args: string[] } {
  const words = usage.split(' ');
  return { names: words.filter((word) => /^\w/.test(word)), args: words.filter((word) => !/^\w/.test(word)) };
}
