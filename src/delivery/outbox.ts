// One session's queue, and its one writer. Each pass reads the stored rows afresh, so any pass can follow a crash.
import { setTimeout as delay } from 'node:timers/promises';
import { asSignalboxError } from '../protocol/errors.js';
import { shellWord } from '../protocol/text.js';
import type { Obstacle, Reason } from '../protocol/types.js';
import type { Buffers, Session } from '../sessions/session.js';
import { roleHash } from '../sessions/settings.js';
import { Courier } from './courier.js';
import { Follower } from './follower.js';
import { Ledger } from './ledger.js';
import { featuresOf, obstacleIn, refusalAt } from './rules.js';
import type { Send, Sends, Verifying } from './sends.js';

export interface OutboxContext {
  sends: Sends;
  tmux: Buffers;
  revive(session: Session): Promise<void>;
  onChange(session: Session, sends: Send[]): void;
  onError(error: unknown): void;
}

/** This many relaunches in a row with no turn completed between them are a crash loop. */
const MAX_RELAUNCHES = 3;
const RETRY_MS = 1000;

export class Outbox {
  readonly ledger: Ledger;
  readonly follower: Follower;
  private readonly courier: Courier;
  private readonly sends: Sends;
  private pumping = false;
  private passDue = false;
  private closed = false;
  /** False while there is certainly nothing to deliver, so that a busy pane costs no query. */
  private pending = true;
  private reviving = false;
  private relaunches = 0;
  /** The send for which the tool has had its one launch. */
  private launchedFor: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Session,
    private readonly context: OutboxContext,
  ) {
    this.sends = context.sends;
    this.ledger = new Ledger(context.sends, session.id, (sends) => {
      if (sends.some(({ turn }) => turn?.state === 'completed')) this.relaunches = 0;
      this.pending = true;
      context.onChange(session, sends);
      session.waiters.wake();
      this.pump();
    });
    this.follower = new Follower(session, this.ledger, context.onError);
    this.courier = new Courier(session, context.tmux, this.ledger, this.follower);
    for (const send of this.sends.inPhase(session.id, 'followed')) this.follower.follow(send);
  }

  /** The failure of a verification goes ahead of the queue. */
  private head(): Send | undefined {
    const fixId = this.sends.verifying(this.session.id)?.verification.fixId;
    const fix = fixId ? this.sends.get(fixId) : undefined;
    return fix?.state === 'queued' ? fix : this.sends.inPhase(this.session.id, 'queued', 1)[0];
  }

  private get delivering(): Send[] {
    return this.sends.inPhase(this.session.id, 'delivering');
  }

  get isEmpty(): boolean {
    return !this.follower.busy && !this.head() && !this.delivering.length && !this.sends.verifying(this.session.id);
  }

  private steers(send?: Pick<Send, 'steer'>): boolean {
    return Boolean(send?.steer) && this.session.view.state === 'working';
  }

  /** Why a queued send waits, or a new one would. Undefined if it is about to go. */
  obstacleFor(send?: Pick<Send, 'id' | 'steer'>): Obstacle | undefined {
    const steer = this.steers(send);
    const obstacle = obstacleIn(this.session.view, { steer, ours: this.follower.leftover });
    if (obstacle === 'prompt-waiting' || obstacle === 'starting') return obstacle;
    if (this.delivering.length) return steer ? undefined : 'busy';
    if (this.follower.stalled) return 'unknown-screen';
    if (steer) return obstacle;
    // Another turn would change the files that are being judged.
    const verifying = this.sends.verifying(this.session.id);
    if (verifying && verifying.verification.fixId !== send?.id) return 'busy';
    const head = this.head();
    return (head && head.id !== send?.id && !obstacle) || (obstacle === 'unknown-screen' && this.follower.busy)
      ? 'busy'
      : obstacle;
  }

  /** Takes every queued send off the queue, and ends a verification. */
  withdraw(reason: Reason, detail: string | null = null): void {
    for (const send of this.sends.inPhase(this.session.id, 'verifying') as Verifying[]) {
      this.ledger.record(send, {
        verification: { ...send.verification, state: 'skipped', detail: `It was cut short (${reason}).` },
      });
    }
    this.ledger.recordAll(this.sends.inPhase(this.session.id, 'queued'), { state: 'not-sent', reason, detail });
  }

  refuse(send: Send, reason: Reason, detail: string | null = null): void {
    this.ledger.record(send, { state: 'not-sent', reason, detail });
  }

  /** Refuses a send if the session does not have the role that it asks for. */
  failsCondition(send: Send): boolean {
    const fails = send.ifRole !== null && send.ifRole !== roleHash(this.session.record.role);
    if (fails) this.refuse(send, 'role-condition-failed');
    return fails;
  }

  onSignal(): void {
    this.follower.review();
    this.pump();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private pumpIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.pump(), ms).unref();
  }

  private pump(): void {
    this.passDue = this.pending;
    if (this.pumping || !this.passDue) return;
    this.pumping = true;
    // Not at once: whoever changed the queue may be about to take the lock.
    queueMicrotask(async () => {
      try {
        while (this.passDue && !this.closed) {
          this.passDue = false;
          await this.pass();
        }
      } catch (error) {
        this.context.onError(error);
        this.pumpIn(RETRY_MS);
      }
      this.pumping = false;
    });
  }

  private async pass(): Promise<void> {
    const { session, sends } = this;
    for (const send of this.delivering.filter(({ id }) => !this.follower.has(id))) {
      await session.lock.hold(async () => this.closed || this.courier.recover(send));
    }
    this.ledger.recordAll(sends.expired(session.id, Date.now()), { state: 'not-sent', reason: 'expired' });
    const head = this.head();
    if (!head) {
      [this.pending, this.relaunches, this.launchedFor] = [this.delivering.length > 0, 0, undefined];
      return clearTimeout(this.timer);
    }
    this.pumpIn((sends.queue(session.id).firstExpiry ?? 0) - Date.now() + 1);
    if (session.view.state === 'stopped')
      return this.withdraw('session-stopped', `Start it with \`signalbox restart ${shellWord(session.address)}\`.`);
    if (session.view.state === 'exited') this.relaunchFor(head);
    else if (!session.ready && !session.intent) this.launchedFor = head.id;

    const urgent = sends.urgent(session.id);
    const headMayGo = !head.now && !head.steer && !this.follower.busy && !this.obstacleFor(head);
    for (const { id } of headMayGo ? [head, ...urgent] : urgent) await session.lock.hold((grant) => this.offer(id, grant));
  }

  private relaunchFor(head: Send): void {
    if (this.reviving) return;
    const { tool, record } = this.session;
    const lastLines = (record.ended?.lastLines ?? []).map((line) => `\n  ${line}`).join('');
    if (this.launchedFor === head.id)
      return this.withdraw('launch-failed', `${tool.name} ended before it took a prompt.${lastLines}`);
    if (this.relaunches === MAX_RELAUNCHES) {
      return this.withdraw('crash-loop', `${tool.name} ended ${MAX_RELAUNCHES + 1} times without finishing a turn.${lastLines}`);
    }
    [this.reviving, this.launchedFor] = [true, head.id];
    this.relaunches++;
    this.context
      .revive(this.session)
      .catch(async (cause) => {
        const error = asSignalboxError(cause);
        if (error.code === 'disk-full') {
          // That was no launch: it is made when there is room.
          [this.launchedFor, this.relaunches] = [undefined, this.relaunches - 1];
          await delay(RETRY_MS, undefined, { ref: false });
        } else if (error.code !== 'start-timeout')
          this.withdraw('launch-failed', [error.message, error.hint].filter(Boolean).join('\n'));
      })
      .catch(this.context.onError)
      .finally(() => {
        this.reviving = false;
        this.pump();
      });
  }

  private async switchModel(send: Send, model: string): Promise<boolean> {
    try {
      await this.session.driver?.switchModel?.(model);
    } catch (error) {
      if (this.sends.get(send.id)?.state === 'queued') this.refuse(send, 'model-switch-failed', (error as Error).message);
      return false;
    }
    this.session.update({ model, modelInUse: null });
    return true;
  }

  /** Under the lock: looks again, and then delivers the send, refuses it, or leaves it queued. */
  private async offer(id: string, grant: number, switched = false): Promise<void> {
    const { session, follower, ledger } = this;
    await session.look();
    follower.review();
    const send = this.sends.get(id);
    if (send?.state !== 'queued' || send.expiresAt <= Date.now() || this.failsCondition(send)) return;
    const obstacle = this.obstacleFor(send);
    const refusal = obstacle && refusalAt(obstacle, send);
    if (refusal) return this.refuse(send, refusal);
    const steer = this.steers(send);
    // An idle tool may not have flushed its last turn yet. That takes a moment, and is no reason to refuse.
    if (obstacle || (follower.busy && !steer) || !session.driver) return;

    const prompt = { ...ledger.promptOf(send), steer };
    const lacking = featuresOf(prompt, send.model).find((feature) => session.tool.lacks[feature]);
    if (lacking) return this.refuse(send, lacking === 'steer' ? 'steer-unsupported' : 'unsupported', session.tool.lacks[lacking]);
    // Also to the model on record: a new conversation, or a person, may have changed it unseen.
    if (send.model && !switched) {
      // The switch changes the screen, so all is checked again, under the same hold of the lock.
      return (await this.switchModel(send, send.model)) ? this.offer(id, grant, true) : undefined;
    }
    const ours = follower.leftover && !steer;
    const handover = session.driver.prepare(prompt, ours);
    if (handover.kind === 'refuse') return this.refuse(send, handover.reason, handover.detail);
    const draft = session.view.composer?.draft;
    ledger.grant(id, grant);
    await this.courier.attempt(send, prompt, handover, () => {
      return !obstacleIn(session.view, { steer, ours }) && session.view.composer?.draft === draft;
    });
  }
}
