// The sessions of this host: finding one by its resolved key, and everything that creates, relaunches or ends one.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { SignalboxError } from '../protocol/errors.js';
import { addressOf, resolveTarget, type SessionKey } from '../protocol/keys.js';
import type { Caller, LaunchFlags } from '../protocol/methods.js';
import { closest, shellWord } from '../protocol/text.js';
import type { Deletion, Withdrawal } from '../protocol/types.js';
import { toolNamed } from '../tools/index.js';
import type { Env } from '../tools/tool.js';
import { reconcile } from './adoption.js';
import { composeEnvironment, saveEnvironment } from './environment.js';
import { type Changes, endProcess, type LaunchContext, launch, started } from './launch.js';
import { chooseConversation, type Lineage } from './lineage.js';
import { type SessionRecord, type SessionSettings, settingsOf } from './records.js';
import { Session, type SessionContext } from './session.js';
import {
  checkFlags,
  cleanRole,
  differences,
  mismatch,
  modelOf,
  requireFolder,
  resolveFolder,
  resolveSettings,
} from './settings.js';
import { eraseConversations, planDeletion, requireNoOtherFork } from './transcripts.js';

export interface SessionsContext extends SessionContext {
  /** An agent's launch settings. It throws for an agent that does not exist. */
  agent(id: string): LaunchFlags;
  /** The session's queued sends must not be delivered. */
  onWithdraw(session: Session, why: Withdrawal): void;
  onDelete(session: Session): void;
  /** A conversation's files have been deleted. */
  onErased(conversationId: string): Promise<void>;
  forksOf(conversationId: string): Promise<string[]>;
}

export class Sessions {
  private readonly byId = new Map<string, Session>();
  /** Launches and deletions under way, for those who come meanwhile. */
  private readonly launches = new Map<Session, Promise<void>>();
  private readonly deletions = new Map<Session, Promise<unknown>>();
  private readonly launchContext: LaunchContext;

  constructor(private readonly context: SessionsContext) {
    this.launchContext = { ...context, sessions: () => this.all() };
  }

  async open(): Promise<void> {
    for (const { record, pane } of await reconcile(this.context.records, this.context.tmux)) {
      // A record with no launch is what a crash leaves of a launch that never began.
      const ended =
        record.ended ??
        (record.launch ? null : { state: 'exited' as const, at: record.createdAt, exitCode: null, lastLines: null });
      const session = new Session({ ...record, ended }, this.context);
      this.byId.set(session.id, session);
      session.follow(pane);
    }
    await Promise.all(this.all().map((session) => session.look().catch(this.context.onError)));
    for (const session of this.all()) if (session.view.state === 'starting') started(session).catch(this.context.onError);
  }

  close(): void {
    for (const session of this.all()) session.release();
  }

  all(): Session[] {
    return [...this.byId.values()];
  }

  withId(id: string): Session | undefined {
    return this.byId.get(id);
  }

  private holderOf({ agentId, name }: SessionKey): Session | undefined {
    return this.all().find(({ record }) => record.agentId === agentId && record.name === name);
  }

  has(key: SessionKey): boolean {
    return this.holderOf(key) !== undefined;
  }

  find(key: SessionKey): Session {
    const session = this.holderOf(key);
    if (session && !this.deletions.has(session)) return session;
    const others = this.all().filter((other) => other !== session);
    const ownFirst = others.toSorted(
      (a, b) => Number(b.record.agentId === key.agentId) - Number(a.record.agentId === key.agentId),
    );
    const meant = closest(key.name, ownFirst, (other) => other.record.name);
    const hint = meant ? `Did you mean ${meant.address}?` : 'List the sessions with `signalbox ls`.';
    throw new SignalboxError('session-not-found', `There is no session ${addressOf(key)}.`, hint);
  }

  private requireFree(key: SessionKey): void {
    if (this.holderOf(key))
      throw new SignalboxError('session-exists', `${addressOf(key)} exists already.`, 'Choose another name.');
  }

  /** Holds the lock for a change, unless the session was deleted while we waited for it. */
  private change<T>(session: Session, work: () => Promise<T>): Promise<T> {
    return session.lock.hold(() => {
      if (this.byId.has(session.id)) return work();
      throw new SignalboxError('session-not-found', `${session.address} has been deleted.`);
    });
  }

  /** Follows a launch until the tool is past `starting`. */
  private track(session: Session, launched: Promise<void>, onFailure?: () => Promise<unknown>): Promise<void> {
    const tracked = launched
      .then(() => started(session))
      .catch(async (error) => {
        await onFailure?.();
        throw error;
      })
      .finally(() => this.launches.get(session) === tracked && this.launches.delete(session));
    this.launches.set(session, tracked);
    return tracked;
  }

  /** Ends the tool if it runs, starts it again, and returns once it is past `starting`. */
  relaunch(session: Session, changes?: Changes): Promise<void> {
    const [settings, env] = [settingsOf(session.record), session.place.env()];
    const launched = this.change(session, () => launch(session, this.launchContext, changes));
    // Settings with which the tool does not start are not kept.
    return this.track(session, launched, async () => {
      if (!session.record.ended || session.ready || !this.byId.has(session.id)) return;
      session.update(settings);
      if (changes?.env) saveEnvironment(session.dir, env);
    });
  }

  /** Relaunches a session if, once the lock is ours, it has exited: not if it was stopped or relaunched meanwhile. */
  async revive(session: Session): Promise<void> {
    const launched = this.change(session, async () => {
      if (session.record.ended?.state === 'exited') await launch(session, this.launchContext);
    });
    await this.track(session, launched);
  }

  private async add(key: SessionKey, settings: SessionSettings, env: Env, origin?: Lineage['origin']): Promise<Session> {
    const record: SessionRecord = {
      ...{ id: randomUUID(), agentId: key.agentId, name: key.name, label: null, createdAt: Date.now() },
      ...{ ...settings, modelInUse: null, lineage: { chain: [], retired: 0, origin }, launch: null, ended: null },
    };
    this.context.records.save(record);
    const session = new Session(record, this.context);
    this.byId.set(session.id, session);
    const launched = this.change(session, async () => {
      mkdirSync(session.dir, { recursive: true, mode: 0o700 });
      saveEnvironment(session.dir, env);
      await launch(session, this.launchContext);
    });
    // A session that never ran is not left behind. One that is only slow is.
    await this.track(session, launched, async () => session.driver ?? this.delete(session, false).catch(this.context.onError));
    return session;
  }

  /** What flags would change in a session, if its tool can take that on resuming. */
  private changesOf(session: Session, flags: LaunchFlags): Changes {
    const { record, tool, address } = session;
    const differing = differences(record, flags);
    const fixed = differing.filter((setting) => setting === 'tool' || !tool.resumesWith.includes(setting));
    if (fixed.includes('tool')) throw mismatch(address, record, ['tool'], 'Use another key, or delete this session first.');
    checkFlags(tool, flags);
    if (fixed.length)
      throw mismatch(address, record, fixed, `${tool.name} cannot change that in a conversation. Use another key.`);
    const { model, cwd, args, trust } = flags;
    const wanted = { model, role: flags.role && cleanRole(flags.role), cwd: cwd && requireFolder(cwd), args, trust };
    return { settings: Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== undefined)), env: flags.env };
  }

  private withAbsoluteFolder(flags: LaunchFlags, caller: Caller): LaunchFlags {
    const env = caller.env ?? this.context.daemonEnv;
    return { ...flags, cwd: flags.cwd && resolveFolder(flags.cwd, caller.cwd ?? resolveFolder('~', '/', env), env) };
  }

  /** Launches a session, or joins the one that has this key if the flags agree with it. */
  async create(key: SessionKey, given: LaunchFlags, caller: Caller): Promise<Session> {
    const session = this.holderOf(key);
    if (!session) {
      const { settings, env } = resolveSettings(given, this.context.agent(key.agentId), caller, this.context.daemonEnv);
      return this.add(key, settings, env);
    }
    await session.look();
    await this.deletions.get(session)?.catch(() => undefined);
    if (this.holderOf(key) !== session) return this.create(key, given, caller);

    const flags = this.withAbsoluteFolder(given, caller);
    if (session.record.ended && !this.launches.has(session)) {
      await this.relaunch(session, this.changesOf(session, flags));
      return session;
    }
    // A relaunch under way may be changing the settings, so they are compared with what it gives.
    if (session.record.ended || session.intent) await this.launches.get(session);
    const differing = differences(session.record, flags);
    const hint = `Use another key, or \`signalbox stop ${shellWord(session.address)}\` first.`;
    if (differing.length) throw mismatch(session.address, session.record, differing, hint);
    if (flags.trust && !session.record.trust) session.update({ trust: true });
    await session.look();
    await this.launches.get(session);
    await started(session);
    return session;
  }

  /** Opens a stored conversation as a new session, in its own folder and with its own store. */
  resume(
    key: SessionKey,
    stored: { tool: string; root: string; conversationId: string; cwd: string | null },
    flags: LaunchFlags,
    caller: Caller,
  ): Promise<Session> {
    this.requireFree(key);
    const tool = toolNamed(stored.tool);
    const { model: _, role, ...agent } = this.context.agent(key.agentId);
    const cwd = flags.cwd ?? stored.cwd ?? undefined;
    const ignored = (['model', 'role', 'cwd'] as const).find(
      (setting) => flags[setting] !== undefined && !tool.resumesWith.includes(setting),
    );
    if (ignored || (flags.tool ?? tool.name) !== tool.name) {
      throw new SignalboxError(
        'launch-mismatch',
        `A conversation of ${tool.name} cannot be resumed with another ${ignored ?? 'tool'}.`,
        'Leave that flag out.',
      );
    }
    // The conversation keeps its own model, unless one is asked for.
    const profile = { ...agent, role: tool.resumesWith.includes('role') ? role : undefined };
    const { settings, env } = resolveSettings(
      { ...flags, tool: tool.name, cwd },
      profile,
      caller,
      this.context.daemonEnv,
      stored.root,
    );
    if (
      !tool.conversations?.open({ cwd: settings.cwd, configDir: stored.root, env: () => env }, stored.conversationId).exists()
    ) {
      throw new SignalboxError(
        'unsupported',
        `${tool.name} cannot resume the conversation ${stored.conversationId}.`,
        'Read it with `signalbox history show`.',
      );
    }
    return this.add(key, settings, env, { kind: 'resume', id: stored.conversationId });
  }

  async fork(parent: Session, named: SessionKey | undefined, given: LaunchFlags, caller: Caller): Promise<Session> {
    const { tool } = parent;
    if (tool.lacks.fork)
      throw new SignalboxError('unsupported', `${tool.name} cannot fork. ${tool.lacks.fork}`, 'Use `signalbox new`.');
    await parent.look();
    const { record } = parent;
    if (this.deletions.has(parent) || !this.byId.has(parent.id))
      throw new SignalboxError('session-not-found', `${parent.address} has been deleted.`);
    const changes = this.changesOf(parent, this.withAbsoluteFolder(given, caller));
    const key = named ?? this.forkKey(parent);
    this.requireFree(key);
    const choice = chooseConversation(record.lineage, (id) => parent.transcript(id)?.exists() ?? false);
    if (choice.lost) {
      throw new SignalboxError(
        'unsupported',
        `The transcript of ${parent.address} is gone, so there is no past to fork.`,
        'Use `signalbox new`.',
      );
    }
    const settings = { ...settingsOf(record), model: record.model && modelOf(record), ...changes.settings };
    const env = composeEnvironment(parent.place.env(), changes.env);
    return this.add(key, settings, env, choice.kind === 'fresh' ? undefined : { kind: 'fork', id: choice.id });
  }

  private forkKey({ record: { agentId, name } }: Session): SessionKey {
    for (let n = 1; ; n++) {
      const { key } = resolveTarget({ key: `agent:${agentId}:${[...name].slice(0, 110).join('')}-fork${n > 1 ? `-${n}` : ''}` });
      if (!this.holderOf(key)) return key;
    }
  }

  patch(session: Session, label: string | null | undefined, newKey: SessionKey | undefined): void {
    if (newKey && this.holderOf(newKey) !== session) this.requireFree(newKey);
    session.update({
      name: newKey?.name ?? session.record.name,
      label: label === undefined ? session.record.label : label || null,
    });
  }

  restart(session: Session, model: string | undefined): Promise<void> {
    return this.relaunch(session, this.changesOf(session, { model }));
  }

  reset(session: Session): Promise<void> {
    this.context.onWithdraw(session, 'reset');
    return this.relaunch(session, { reset: true });
  }

  private async halt(session: Session): Promise<void> {
    session.intent = 'stop';
    try {
      await endProcess(session);
      await session.pane?.remove();
      session.pane = undefined;
    } finally {
      session.intent = undefined;
    }
  }

  stop(session: Session): Promise<void> {
    this.context.onWithdraw(session, 'stopped');
    return this.change(session, async () => {
      await this.halt(session);
      if (session.record.ended?.state !== 'stopped')
        session.update({ ended: { state: 'stopped', at: Date.now(), exitCode: null, lastLines: null } });
      await session.look();
    });
  }

  async delete(session: Session, withTranscripts: boolean): Promise<Deletion> {
    const plan = () => (withTranscripts ? planDeletion(session, this.all()) : { deleted: [], kept: [] });
    // Planned first to refuse before anything is done, and again when the tool can write no more.
    if (withTranscripts) await requireNoOtherFork(session, plan().deleted, this.context.forksOf);
    plan();
    this.context.onWithdraw(session, 'deleted');
    const deletion = this.change(session, async () => {
      await this.halt(session);
      const { deleted, kept } = plan();
      const erasure = await eraseConversations(session, deleted, this.all(), this.context.daemonEnv, this.context.onErased);
      this.context.onDelete(session);
      rmSync(session.dir, { recursive: true, force: true });
      this.context.records.delete(session.id);
      this.byId.delete(session.id);
      return { id: session.id, address: session.address, deleted, kept, ...erasure };
    }).finally(() => this.deletions.delete(session));
    this.deletions.set(session, deletion);
    return deletion;
  }
}
