// What a session starts from when it takes over a conversation, and what flags may change in one that has begun.
import { SignalboxError } from '../protocol/errors.js';
import type { Caller, LaunchFlags } from '../protocol/methods.js';
import { toolNamed } from '../tools/index.js';
import type { Env } from '../tools/tool.js';
import { composeEnvironment } from './environment.js';
import type { Changes } from './launch.js';
import { chooseConversation, type Lineage } from './lineage.js';
import { type SessionSettings, settingsOf } from './records.js';
import type { Session } from './session.js';
import { checkFlags, cleanRole, differences, mismatch, modelOf, requireFolder, resolveSettings } from './settings.js';

export interface Blueprint {
  settings: SessionSettings;
  env: Env;
  origin?: Lineage['origin'];
}

export interface StoredConversation {
  tool: string;
  root: string;
  conversationId: string;
  cwd: string | null;
}

/** Refuses flags that not even a relaunch could give a session. `cwd` must be absolute. */
export function checkChanges({ record, tool, address }: Session, flags: LaunchFlags): void {
  const fixed = differences(record, flags).filter((setting) => setting === 'tool' || !tool.resumesWith.includes(setting));
  if (fixed.includes('tool')) throw mismatch(address, record, ['tool'], 'Use another key, or delete this session first.');
  checkFlags(tool, flags);
  if (fixed.length) throw mismatch(address, record, fixed, `${tool.name} cannot change that in a conversation. Use another key.`);
}

/** What flags would change in a session, if its tool can take that on resuming. `cwd` must be absolute. */
export function changesOf(session: Session, flags: LaunchFlags): Changes {
  checkChanges(session, flags);
  const { model, cwd, args, trust } = flags;
  const wanted = { model, role: flags.role && cleanRole(flags.role), cwd: cwd && requireFolder(cwd), args, trust };
  return { settings: Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== undefined)), env: flags.env };
}

/** A stored conversation opens in its own folder and with its own store. */
export function resumeOf(
  { root, conversationId: id, ...stored }: StoredConversation,
  flags: LaunchFlags,
  { model: _, role, ...agent }: LaunchFlags,
  caller: Caller,
  daemonEnv: Env,
): Blueprint {
  const tool = toolNamed(stored.tool);
  const ignored = (['model', 'role', 'cwd'] as const).find(
    (setting) => flags[setting] !== undefined && !tool.resumesWith.includes(setting),
  );
  if (ignored || (flags.tool ?? tool.name) !== tool.name) {
    const message = `A conversation of ${tool.name} cannot be resumed with another ${ignored ?? 'tool'}.`;
    throw new SignalboxError('launch-mismatch', message, 'Leave that flag out.');
  }
  // The conversation keeps its own model, unless one is asked for.
  const profile = { ...agent, role: tool.resumesWith.includes('role') ? role : undefined };
  const cwd = flags.cwd ?? stored.cwd ?? undefined;
  const { settings, env } = resolveSettings({ ...flags, tool: tool.name, cwd }, profile, caller, daemonEnv, root);
  if (!tool.conversations?.open({ cwd: settings.cwd, configDir: root, env: () => env }, id).exists()) {
    const message = `${tool.name} cannot resume the conversation ${id}.`;
    throw new SignalboxError('unsupported', message, 'Read it with `signalbox history show`.');
  }
  return { settings, env, origin: { kind: 'resume', id } };
}

export function forkOf(parent: Session, flags: LaunchFlags): Blueprint {
  const { tool, record, address } = parent;
  const cannot = (message: string) => new SignalboxError('unsupported', message, 'Use `signalbox new`.');
  if (tool.lacks.fork) throw cannot(`${tool.name} cannot fork. ${tool.lacks.fork}`);
  const changes = changesOf(parent, flags);
  const choice = chooseConversation(record.lineage, (id) => parent.transcript(id)?.exists() ?? false);
  if (choice.lost) throw cannot(`The transcript of ${address} is gone, so there is no past to fork.`);
  return {
    settings: {
      ...settingsOf(record),
      model: record.model && modelOf(record),
      ...changes.settings,
      ...(flags.cwd && { worktree: undefined }),
    },
    env: composeEnvironment(parent.place.env(), changes.env),
    origin: choice.kind === 'fresh' ? undefined : { kind: 'fork', id: choice.id },
  };
}
