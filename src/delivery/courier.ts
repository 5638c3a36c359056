// One attempt at handing a prompt to a tool, and the recovery of one that was cut off. Both run under the input lock.
// The tmux buffer is the witness: it is loaded before `delivering` is committed, and the paste deletes it.
// By API, the witness is the message's id, which is committed first and can be looked up.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Buffers, Session } from '../sessions/session.js';
import type { ApiCall, Paste, Prompt } from '../tools/tool.js';
import { evidenceDeadlineMs, type Follower } from './follower.js';
import type { Ledger } from './ledger.js';
import { screenMark } from './marks.js';
import type { Attempt, Send } from './sends.js';

/** Input that changes nothing on screen, such as `clear` on a clear one, is taken as read after this. */
const ECHO_DEADLINE_MS = 1000;

/** How long a request on loopback may still be on its way after its sender has gone. */
const IN_FLIGHT_MS = 2000;

const withheld = (buffer: string) => `${buffer}-withheld`;

export class Courier {
  constructor(
    private readonly session: Session,
    private readonly tmux: Buffers,
    private readonly ledger: Ledger,
    private readonly follower: Follower,
  ) {}

  /** `stillClear` is asked after a last look, since loading and committing take long enough for things to change. */
  attempt(queued: Send, prompt: Prompt, handover: Paste | ApiCall, stillClear: () => boolean): Promise<void> {
    return handover.kind === 'api'
      ? this.call(queued, prompt, handover, stillClear)
      : this.paste(queued, prompt, handover, stillClear);
  }

  private commit(queued: Send, prompt: Prompt, witness: Omit<Attempt, 'launchId' | 'at' | 'mark'>): Send {
    const { session } = this;
    this.follower.retireTwins(prompt.text);
    const { conversationId, record } = session;
    const mark = { conversationId, position: (conversationId && session.transcript(conversationId)?.end()) || 0 };
    const attempt = { ...witness, launchId: record.launch?.id ?? '', at: Date.now(), mark };
    // A send that waited through a relaunch must learn if its conversation was lost on the way.
    const notice = record.launch && record.launch.at >= queued.createdAt ? record.launch.notice : null;
    return this.ledger.record(queued, { state: 'delivering', attempt, notice });
  }

  private requeue(send: Send): Send {
    return this.ledger.record(send, { state: 'queued', attempt: null });
  }

  private async paste(
    queued: Send,
    prompt: Prompt,
    { keys, submit, typed, readMs }: Paste,
    stillClear: () => boolean,
  ): Promise<void> {
    const { session, tmux } = this;
    const buffer = `send-${randomUUID()}`;
    const submitBuffer = submit && `${buffer}-submit`;
    let send: Send;
    try {
      await tmux.load(buffer, keys);
      if (submitBuffer) await tmux.load(submitBuffer, submit);
      if (this.ledger.sends.get(queued.id)?.state !== 'queued') return await this.discard({ buffer, submitBuffer });
      send = this.commit(queued, prompt, { buffer, submitBuffer, typed, readMs, screen: screenMark(session) });
    } catch (error) {
      await this.discard({ buffer, submitBuffer });
      throw error;
    }
    await session.look();
    const [before, activity] = [screenMark(session), session.pane?.activity];
    if (!stillClear() || !(await session.pane?.paste(buffer, activity))) return this.recover(send);
    if (typed)
      await session.waiters.until(() => screenMark(session) !== before || !session.driver, { timeoutMs: ECHO_DEADLINE_MS });
    await this.finish(send, prompt, before, activity);
  }

  private async call(
    queued: Send,
    prompt: Prompt,
    { messageId, deliver, fallback }: ApiCall,
    stillClear: () => boolean,
  ): Promise<void> {
    const send = this.commit(queued, prompt, { messageId });
    const outcome = await deliver().catch(() => 'unknown');
    if (outcome === 'taken' || (outcome === 'unknown' && !(await this.neverArrived(send)))) return this.finish(send, prompt);
    if (fallback && outcome !== 'withheld') return this.paste(this.requeue(send), prompt, fallback, stillClear);
    this.ledger.record(send, { state: 'not-sent', reason: 'never-arrived', attempt: null });
  }

  /** Whether the tool says that it lacks the message, and says so again once a request on its way would have landed. */
  private async neverArrived({ attempt }: Send): Promise<boolean> {
    const { session } = this;
    const absent = async () =>
      session.isLive(attempt?.launchId) && (await session.driver?.lookUp?.(attempt?.messageId ?? '')) === 'absent';
    return (await absent()) && delay(IN_FLIGHT_MS).then(absent);
  }

  /** Settles an attempt of which we do not know how far it got. */
  async recover(send: Send): Promise<void> {
    const { attempt } = send;
    if (!attempt) return;
    if (attempt.buffer === undefined ? await this.neverArrived(send) : await this.withhold(attempt.buffer)) {
      this.requeue(send);
      return this.discard(attempt);
    }
    await this.session.look();
    // Keys count as typed only if the tmux server that held them is the one that now lacks them.
    const typed = this.session.pane && this.session.isLive(attempt.launchId) ? attempt.typed : undefined;
    await this.finish({ ...send, attempt: { ...attempt, typed } }, this.ledger.promptOf(send));
  }

  /** True proves that the paste never ran, and now never can. Unlike deleting, renaming keeps that proof if we crash here. */
  private async withhold(buffer: string): Promise<boolean> {
    await this.tmux.rename(buffer, withheld(buffer));
    return (await this.tmux.buffers()).includes(withheld(buffer));
  }

  /** After the handover: submits if that is a step of its own, and holds the lock until the tool has recorded the prompt. */
  private async finish(send: Send, prompt: Prompt, screenBefore?: string, activity?: string): Promise<void> {
    const { session, follower } = this;
    const { submitBuffer, launchId } = send.attempt ?? {};
    const timeoutMs = evidenceDeadlineMs(prompt.text, send.attempt);
    if (submitBuffer && (await this.tmux.buffers()).includes(submitBuffer)) {
      const shown = () => session.isLive(launchId) && session.view.composer !== undefined && session.driver?.shows(prompt);
      await session.waiters.until(() => shown() || !session.isLive(launchId), { timeoutMs });
      await session.look();
      if (shown() && (await session.pane?.paste(submitBuffer, activity))) await session.driver?.afterSubmit?.(prompt);
      else {
        // Typed and never submitted is no evidence. That is stored while the buffer still bears witness to it.
        send = this.ledger.record(send, { attempt: send.attempt && { ...send.attempt, typed: undefined } });
        await this.tmux.drop(submitBuffer);
      }
    }
    follower.follow(send, screenBefore);
    follower.review();
    await session.waiters.until(() => !follower.awaitsProof(send.id), { timeoutMs: 2 * timeoutMs });
  }

  private async discard({ buffer, submitBuffer }: Pick<Attempt, 'buffer' | 'submitBuffer'>): Promise<void> {
    for (const name of [buffer, buffer && withheld(buffer), submitBuffer]) if (name) await this.tmux.drop(name);
  }
}
