// Everything that creates, relaunches or ends a session.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import type { SessionKey } from '../protocol/keys.js';
import type { Caller, LaunchFlags } from '../protocol/methods.js';
import { shellWord } from '../protocol/text.js';
import type { Deletion, Withdrawal } from '../protocol/types.js';
import { Worktrees, type WorktreesContext } from '../worktrees/worktrees.js';
import { reconcile } from './adoption.js';
import { type Blueprint, changesOf, checkChanges, forkOf, resumeOf, type StoredConversation } from './blueprint.js';
import { saveEnvironment } from './environment.js';
import { followWorktree, inWorktree, withWorktreeFolder } from './folder.js';
import { type Changes, halt, type LaunchContext, launch, started } from './launch.js';
import { type SessionRecord, settingsOf } from './records.js';
import { deleted, Roster } from './roster.js';
import { Session, type SessionContext } from './session.js';
import { differences, mismatch, resolveFolder, resolveSettings } from './settings.js';
import { eraseConversations, planDeletion } from './transcripts.js';

export interface SessionsContext extends Omit<SessionContext, 'worktrees'> {
  worktrees: Pick<WorktreesContext, 'dir' | 'store'>;
  /** An agent's launch settings. It throws for an agent that does not exist. */
  agent(id: string): LaunchFlags;
  /** The session's queued sends must not be delivered. */
  onWithdraw(session: Session, why: Withdrawal): void;
  onDelete(session: Session): void;
  /** A conversation's files have been deleted. */
  onErased(conversationId: string): Promise<void>;
  forksOf(conversationId: string): Promise<string[]>;
}

export class Sessions extends Roster {
  /** Launches under way, for those who come meanwhile. */
  private readonly launches = new Map<Session, Promise<void>>();
  private readonly context: Omit<SessionsContext, 'worktrees'> & LaunchContext;
  readonly worktrees: Worktrees;

  constructor(context: SessionsContext) {
    super();
    const onChange = (id: string) => {
      for (const session of this.all()) if (session.record.worktree?.id === id) followWorktree(session);
    };
    this.worktrees = new Worktrees({ ...context.worktrees, env: context.daemonEnv, onChange, onError: context.onError });
    this.context = { ...context, worktrees: this.worktrees, sessions: () => this.all() };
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
    this.worktrees.refreshAll().catch(this.context.onError);
  }

  close(): void {
    this.worktrees.close();
    for (const session of this.all()) session.release();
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
    const launched = this.change(session, () => launch(session, this.context, changes));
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
      if (session.record.ended?.state === 'exited') await launch(session, this.context);
    });
    await this.track(session, launched);
  }

  private async add(key: SessionKey, { settings, env, origin }: Blueprint): Promise<Session> {
    this.requireFree(key);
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
      await launch(session, this.context);
    });
    // A session that never ran is not left behind. One that is only slow is.
    await this.track(session, launched, async () => session.driver ?? this.delete(session, false).catch(this.context.onError));
    return session;
  }

  private withAbsoluteFolder(flags: LaunchFlags, caller: Caller): LaunchFlags {
    const env = caller.env ?? this.context.daemonEnv;
    return { ...flags, cwd: flags.cwd && resolveFolder(flags.cwd, caller.cwd ?? resolveFolder('~', '/', env), env) };
  }

  /** Launches a session, or joins the one that has this key if the flags agree with it. */
  async create(key: SessionKey, given: LaunchFlags, caller: Caller): Promise<Session> {
    const session = this.holderOf(key);
    if (!session) {
      const agent = this.context.agent(key.agentId);
      const blueprint = resolveSettings(given, agent, caller, this.context.daemonEnv);
      const branch = given.worktree ?? (given.cwd === undefined ? agent.worktree : undefined);
      const placed = branch === undefined ? blueprint : await inWorktree(blueprint, branch, this.worktrees);
      return this.has(key) ? this.create(key, given, caller) : this.add(key, placed);
    }
    await session.look();
    const flags = await withWorktreeFolder(session, this.withAbsoluteFolder(given, caller), caller, this.worktrees);
    await this.deletions.get(session)?.catch(() => undefined);
    if (this.holderOf(key) !== session) return this.create(key, given, caller);

    if (session.record.ended && !this.launches.has(session)) {
      await this.relaunch(session, changesOf(session, flags));
      return session;
    }
    // A relaunch under way may be changing the settings, so they are compared with what it gives.
    if (session.record.ended || session.intent) await this.launches.get(session);
    const differing = differences(session.record, flags);
    if (differing.length) {
      checkChanges(session, flags);
      const hint = `Use another key, or \`signalbox stop ${shellWord(session.address)}\` first.`;
      throw mismatch(session.address, session.record, differing, hint);
    }
    if (flags.trust && !session.record.trust) session.update({ trust: true });
    await session.look();
    await this.launches.get(session);
    await started(session);
    return session;
  }

  async resume(key: SessionKey, stored: StoredConversation, flags: LaunchFlags, caller: Caller): Promise<Session> {
    this.requireFree(key);
    const blueprint = resumeOf(stored, flags, this.context.agent(key.agentId), caller, this.context.daemonEnv);
    return this.add(key, flags.worktree ? await inWorktree(blueprint, flags.worktree, this.worktrees) : blueprint);
  }

  async fork(parent: Session, named: SessionKey | undefined, given: LaunchFlags, caller: Caller): Promise<Session> {
    await parent.look();
    if (named) this.requireFree(named);
    const blueprint = forkOf(parent, this.withAbsoluteFolder(given, caller));
    const placed = given.worktree ? await inWorktree(blueprint, given.worktree, this.worktrees) : blueprint;
    if (this.deletions.has(parent) || !this.byId.has(parent.id)) throw deleted(parent);
    return this.add(named ?? this.forkKey(parent), placed);
  }

  restart(session: Session, model: string | undefined): Promise<void> {
    return this.relaunch(session, changesOf(session, { model }));
  }

  reset(session: Session): Promise<void> {
    this.context.onWithdraw(session, 'reset');
    return this.relaunch(session, { reset: true });
  }

  stop(session: Session): Promise<void> {
    this.context.onWithdraw(session, 'stopped');
    return this.change(session, async () => {
      await halt(session);
      if (session.record.ended?.state !== 'stopped')
        session.update({ ended: { state: 'stopped', at: Date.now(), exitCode: null, lastLines: null } });
      await session.look();
    });
  }

  async delete(session: Session, withTranscripts: boolean): Promise<Deletion> {
    const plan = () => (withTranscripts ? planDeletion(session, this, this.context.forksOf) : { deleted: [], kept: [] });
    // Planned first to refuse before anything is done, and again when the tool can write no more.
    if (withTranscripts) await plan();
    this.context.onWithdraw(session, 'deleted');
    const deletion = this.change(session, async () => {
      await halt(session);
      const { deleted, kept } = await plan();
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
