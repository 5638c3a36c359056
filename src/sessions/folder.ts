// A session's folder when it is in a worktree, which may move.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Caller, LaunchFlags } from '../protocol/methods.js';
import { shellWord } from '../protocol/text.js';
import { realFolder } from '../tools/files.js';
import { toolNamed } from '../tools/index.js';
import { missingError } from '../worktrees/removal.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import type { Blueprint } from './blueprint.js';
import { tailOf } from './lineage.js';
import type { Session } from './session.js';
import { configDirOf, mismatch, requireFolder } from './settings.js';

const takesItAlong = ({ tool }: Session) => tool.resumesWith.includes('cwd');

/** Where its folder is now, if that is not where its record says. */
function movedTo({ worktree, record }: Session): string | undefined {
  const folder = worktree && join(worktree.path, record.worktree?.folder ?? '');
  return folder && folder !== realFolder(record.cwd) ? folder : undefined;
}

/** After news of its worktree. A tool that finds its conversations by their folder keeps the old one on record. */
export function followWorktree(session: Session): void {
  const cwd = takesItAlong(session) && movedTo(session);
  if (cwd) session.update({ cwd });
  else session.poke();
}

function stranded({ tool, record, address, worktree }: Session, to: string): SignalboxError {
  const old = record.cwd.slice(0, record.cwd.length - (to.length - (worktree?.path.length ?? 0)));
  return new SignalboxError(
    'worktree-moved',
    `The folder of ${address} has moved to ${to}, and ${tool.name} resumes a conversation only in the folder where it began.`,
    `Move it back with \`git worktree move ${shellWord(worktree?.path ?? to)} ${shellWord(old)}\`, or begin a new conversation there with \`signalbox reset ${shellWord(address)}\`.`,
  );
}

/** What a person should know of a move that the tool has not followed. */
export function moveNotice(session: Session): string | undefined {
  const { record, worktree, address } = session;
  if (worktree?.state === 'missing') return missingError(worktree).message;
  const to = movedTo(session);
  const error = to && tailOf(record.lineage)?.backed && stranded(session, to);
  if (error) return `${error.message} ${error.hint}`;
  if (!session.isLive() || (record.launch?.cwd ?? record.cwd) === (to ?? record.cwd)) return undefined;
  return `Its folder has moved while it ran. \`signalbox restart ${shellWord(address)}\` resumes it in the new one.`;
}

/** The folder for a launch that names none. `fresh` says that it opens no earlier conversation. */
export async function folderFor(session: Session, worktrees: Worktrees, fresh: boolean): Promise<string> {
  const worktree = session.worktree && (await worktrees.refresh(session.worktree.id));
  if (worktree?.state === 'missing') throw missingError(worktree);
  if (!worktree && session.record.worktree && !existsSync(session.record.cwd)) {
    const hint = `Give it one again with \`signalbox new ${shellWord(session.address)} --cwd REPOSITORY --worktree BRANCH\`.`;
    throw new SignalboxError('folder-not-found', `The worktree of ${session.address} has been removed.`, hint);
  }
  const to = movedTo(session);
  if (to && !fresh && !takesItAlong(session)) throw stranded(session, to);
  return to ?? session.record.cwd;
}

export async function inWorktree(blueprint: Blueprint, branch: string, worktrees: Worktrees): Promise<Blueprint> {
  const { settings, env, origin } = blueprint;
  const tool = toolNamed(settings.tool);
  if (origin && !tool.resumesWith.includes('cwd')) {
    const message = `${tool.name} cannot take a conversation to another folder.`;
    throw new SignalboxError('launch-mismatch', message, 'Leave --worktree out, or start afresh with `signalbox new`.');
  }
  const cwd = await worktrees.enter(settings.cwd, branch);
  const configDir = origin ? settings.configDir : configDirOf(tool, env, cwd);
  return { ...blueprint, settings: { ...settings, cwd, configDir, worktree: worktrees.placeOf(cwd) } };
}

/** Flags for a session that exists, with `worktree` turned into a folder. None is made that the session could not move to. */
export async function withWorktreeFolder(
  session: Session,
  { worktree: branch, ...flags }: LaunchFlags,
  caller: Caller,
  worktrees: Worktrees,
): Promise<LaunchFlags> {
  if (branch === undefined) return flags;
  const { record, address } = session;
  const own = session.worktree && (await worktrees.refresh(session.worktree.id));
  const isGone = !own && !existsSync(record.cwd);
  if (own?.branch === branch) {
    if (flags.cwd === undefined) return flags;
  } else if (session.isLive()) {
    throw mismatch(address, session.record, ['cwd'], `Use another key, or \`signalbox stop ${shellWord(address)}\` first.`);
  } else if (!takesItAlong(session) && !isGone) {
    throw mismatch(address, record, ['cwd'], `${record.tool} cannot change that in a conversation. Use another key.`);
  }
  const from = flags.cwd ?? (isGone ? caller.cwd : undefined) ?? movedTo(session) ?? session.record.cwd;
  return { ...flags, cwd: await worktrees.enter(requireFolder(from), branch) };
}
