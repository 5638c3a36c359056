// The one path by which a tool starts, whatever ended the last one, and the one by which it is ended.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { SignalboxError } from '../protocol/errors.js';
import { shellWord } from '../protocol/text.js';
import type { Tmux } from '../terminal/tmux.js';
import { listDir } from '../tools/files.js';
import { storesOf, usesStore } from '../tools/index.js';
import type { Env, Opening } from '../tools/tool.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import { respond } from './dialogs.js';
import { composeEnvironment, launchCommand, saveEnvironment } from './environment.js';
import { folderFor } from './folder.js';
import { afterChoice, type Choice, chooseConversation } from './lineage.js';
import type { LaunchRecord, SessionSettings } from './records.js';
import type { Session } from './session.js';
import { configDirOf, modelOf, requireExecutable, requireFolder } from './settings.js';

/** Time for a tool to save its conversation after SIGHUP. */
const HANGUP_DEADLINE_MS = 5000;
/** A process that lost its tmux server is no child of ours, so nothing tells us when it has gone. */
const HOLDER_CHECKS = { count: 20, everyMs: 100 };

export interface LaunchContext {
  tmux: Tmux;
  worktrees: Worktrees;
  sessions(): Session[];
}

export interface Changes {
  settings?: Partial<SessionSettings>;
  env?: Env | undefined;
  /** Retire every candidate, and begin a new conversation. */
  reset?: boolean;
}

async function requireKillable(session: Session): Promise<void> {
  const { tool, waiters } = session;
  if (await waiters.until(() => session.driver?.mayKill?.() ?? true, { timeoutMs: tool.startDeadlineMs })) return;
  const message = `${tool.name} has not ended, and killing it now could destroy its conversation.`;
  throw new SignalboxError('not-confirmed', message, 'Try again in a moment, or attach.');
}

/** Ends the session's process. The caller holds its lock. */
async function endProcess(session: Session): Promise<void> {
  await session.look();
  for (const signal of ['SIGHUP', 'SIGKILL'] as const) {
    if (signal === 'SIGKILL') await requireKillable(session);
    if (!session.driver) return;
    await session.pane?.signal(signal);
    await session.waiters.until(() => !session.driver, { timeoutMs: HANGUP_DEADLINE_MS });
  }
  await session.pane?.remove().then(() => session.look());
}

/** Ends the process on request, and removes its pane. The caller holds the lock. */
export async function halt(session: Session): Promise<void> {
  session.intent = 'stop';
  try {
    await endProcess(session);
    await session.pane?.remove();
    session.pane = undefined;
  } finally {
    session.intent = undefined;
  }
}

/** Who else has a conversation open. `own` is how many of the tool's own holders are this session. */
export function otherHolder(session: Session, id: string, sessions: Session[]): string | undefined {
  const sameStore = (other: Session) => other.tool === session.tool && storesOf(session).some((store) => usesStore(other, store));
  const opens = (other: Session) => (other.conversationId ?? other.record.launch?.opening.id) === id;
  const rival = sessions.find((other) => other !== session && other.isLive() && opens(other) && sameStore(other));
  if (rival) return rival.address;
  const pids = session.tool.conversations?.holders(session.place, id) ?? [];
  if (session.tool.conversations?.holdersOmitSessions) return pids[0] ? `process ${pids[0]}` : undefined;
  // A tool may go on holding a conversation that its pane has left.
  const own = session.driver && (session.conversationId === id || pids.includes(session.pane?.identity.pid ?? 0)) ? 1 : 0;
  return pids.length > own ? `process ${pids.find((pid) => pid !== session.pane?.identity.pid)}` : undefined;
}

async function requireUnheld(session: Session, choice: Choice, context: LaunchContext): Promise<void> {
  if (choice.kind !== 'resume') return;
  for (let check = 0; ; check++) {
    const holder = otherHolder(session, choice.id, context.sessions());
    if (!holder) return;
    if (check === HOLDER_CHECKS.count) {
      const hint = `End that one, or start a new conversation with \`signalbox reset ${shellWord(session.address)}\`.`;
      throw new SignalboxError('conversation-in-use', `The conversation ${choice.id} is open in ${holder}.`, hint);
    }
    await delay(HOLDER_CHECKS.everyMs);
  }
}

function noticeOf(choice: Choice): string | null {
  if (!choice.lost) return null;
  const instead = choice.kind === 'fresh' ? 'it started afresh' : `it resumed ${choice.id}`;
  return `The transcript of conversation ${choice.lost} is gone, so ${instead}.`;
}

function openingOf(choice: Choice): Opening {
  if (choice.kind === 'resume') return { kind: 'resume', id: choice.id };
  return choice.kind === 'fork' ? { kind: 'fork', id: randomUUID(), from: choice.id } : { kind: 'fresh', id: randomUUID() };
}

/** Starts the tool, ending the running one if there is one. The caller holds the lock. What can be refused is refused first. */
export async function launch(session: Session, context: LaunchContext, changes: Changes = {}): Promise<void> {
  const { tool } = session;
  const env = composeEnvironment(session.place.env(), changes.env);
  const choose = (): Choice =>
    changes.reset
      ? { kind: 'fresh' }
      : chooseConversation(session.record.lineage, (id) => session.transcript(id)?.exists() ?? false);
  await session.look();
  const cwd = requireFolder(changes.settings?.cwd ?? (await folderFor(session, context.worktrees, choose().kind === 'fresh')));
  const executable = requireExecutable(tool, env);
  if (configDirOf(tool, env, cwd) !== session.record.configDir) {
    const message = `${session.address} keeps its conversations in ${session.record.configDir}, and its environment now names another folder.`;
    throw new SignalboxError('launch-mismatch', message, 'Name that folder again with `signalbox new KEY --env`.');
  }
  if (session.driver) await requireUnheld(session, choose(), context);

  session.intent = 'relaunch';
  try {
    await endProcess(session);
    const choice = choose();
    await requireUnheld(session, choice, context);
    const id = randomUUID().slice(0, 8);
    const record: LaunchRecord = {
      id,
      at: Date.now(),
      executable,
      cwd,
      opening: openingOf(choice),
      notice: noticeOf(choice),
      ready: false,
      reports: 0,
    };
    // A model that a person switched to is kept. One that was never named stays the tool's choice.
    const model = changes.settings?.model ?? (session.record.model && modelOf(session.record));
    const modelInUse = changes.settings?.model || choice.kind === 'fresh' ? null : session.record.modelInUse;
    const settings = { ...session.record, ...changes.settings };
    const worktree = context.worktrees.placeOf(cwd);
    const lineage = afterChoice(session.record.lineage, choice);

    for (const old of listDir(session.dir)) if (old.startsWith('launch-')) rmSync(join(session.dir, old), { recursive: true });
    const planned = { ...session.launchOf(record), cwd };
    mkdirSync(planned.dir, { recursive: true, mode: 0o700 });
    if (changes.env) saveEnvironment(session.dir, env);
    const plan = await tool.plan(planned, { model, role: settings.role, args: [...settings.agentArgs, ...settings.args] });
    const argv = launchCommand(planned.dir, cwd, { ...env, ...plan.env, SIGNALBOX_SESSION: session.id }, plan.argv);

    const previous = session.pane;
    session.pane = undefined;
    try {
      session.update({
        ...changes.settings,
        cwd,
        worktree,
        model,
        modelInUse,
        lineage,
        launch: { ...record, at: Date.now() },
        ended: null,
      });
      const stamp = { sessionId: session.id, launchId: id, title: session.address, record: JSON.stringify(session.record) };
      session.follow(await context.tmux.spawn({ ...stamp, argv }, previous));
    } catch (error) {
      session.follow(previous?.identity.launchId === session.record.launch?.id ? previous : undefined);
      throw error;
    }
  } finally {
    session.intent = undefined;
    await session.look();
  }
}

/** Returns once the tool is past `starting`, having answered the trust dialog if the session may. */
export async function started(session: Session): Promise<void> {
  await session.waiters.until(() => session.view.state !== 'starting' || session.view.dialog);
  const { address, record, view, tool } = session;
  if (record.trust && view.dialog?.kind === 'trust') {
    await respond(session, { dialogId: view.dialog.id, decision: 'allow' }).catch((error) => {
      // Someone who waits for the same launch answered first.
      if (!(error instanceof SignalboxError && error.code === 'stale-dialog')) throw error;
    });
    return started(session);
  }
  if (record.ended?.state === 'exited') {
    const { exitCode, lastLines } = record.ended;
    const summary = `${tool.name} ended while starting${exitCode === null ? '' : `, with exit code ${exitCode}`}.`;
    const hint = `Try ${record.launch?.executable} by hand in ${record.cwd}.`;
    throw new SignalboxError('launch-failed', [summary, ...(lastLines ?? []).map((line) => `  ${line}`)].join('\n'), hint);
  }
  if (view.state === 'unknown' && !session.ready) {
    const message = `${tool.name} was not ready after ${tool.startDeadlineMs / 1000} s. It is still running.`;
    throw new SignalboxError('start-timeout', message, `See its screen with \`signalbox peek ${shellWord(address)}\`.`);
  }
}
