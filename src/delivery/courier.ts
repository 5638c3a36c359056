// One attempt at handing a prompt to a tool, and the recovery of one that was cut off. Both run under the input lock.
// The tmux buffer is the witness: it is loaded before `delivering` is committed, and the paste deletes it.
import { randomUUID } from 'node:crypto';
import type { Buffers, Session } from '../sessions/session.js';
import type { Handover, Prompt } from '../tools/tool.js';
import { evidenceDeadlineMs, type Follower } from './follower.js';
import type { Ledger } from './ledger.js';
import type { Attempt, Send } from './sends.js';

/** Input that changes nothing on screen, such as `clear` on a clear one, is taken as read after this. */
const ECHO_DEADLINE_MS = 1000;

const withheld = (buffer: string) => `${buffer}-withheld`;

export class Courier {
  constructor(
    private readonly session: Session,
    private readonly tmux: Buffers,
    private readonly ledger: Ledger,
    private readonly follower: Follower,
  ) {}

  /** `stillClear` is asked after a last look, since loading and committing take long enough for things to change. */
  async attempt(queued: Send, prompt: Prompt, handover: Handover & { kind: 'paste' }, stillClear: () => boolean): Promise<void> {
    const { session, tmux, ledger } = this;
    const buffer = `send-${randomUUID()}`;
    const submitBuffer = handover.submit && `${buffer}-submit`;
    let send: Send;
    try {
      await tmux.load(buffer, handover.keys);
      if (submitBuffer) await tmux.load(submitBuffer, handover.submit ?? '');
      if (ledger.sends.get(queued.id)?.state !== 'queued') return await this.discard({ buffer, submitBuffer });
      this.follower.retireTwins(prompt.text);
      const { conversationId, record } = session;
      const mark = { conversationId, position: (conversationId && session.transcript(conversationId)?.end()) || 0 };
      const attempt = { buffer, submitBuffer, launchId: record.launch?.id ?? '', at: Date.now(), mark, typed: handover.typed };
      send = ledger.record(queued, { state: 'delivering', attempt });
    } catch (error) {
      await this.discard({ buffer, submitBuffer });
      throw error;
    }
    await session.look();
    const before = session.screenText;
    if (!stillClear() || !(await session.pane?.paste(buffer))) return this.recover(send);
    if (handover.typed)
      await session.waiters.until(() => session.screenText !== before || !session.driver, { timeoutMs: ECHO_DEADLINE_MS });
    await this.finish(send, prompt);
  }

  /** Settles an attempt of which we do not know how far it got. */
  async recover(send: Send): Promise<void> {
    const { attempt } = send;
    if (!attempt) return;
    // Renaming proves that the paste never ran and now never can. Unlike deleting, it leaves that proof if we crash here.
    await this.tmux.rename(attempt.buffer, withheld(attempt.buffer));
    if ((await this.tmux.buffers()).includes(withheld(attempt.buffer))) {
      this.ledger.record(send, { state: 'queued', attempt: null });
      return this.discard(attempt);
    }
    await this.session.look();
    // Keys count as typed only if the tmux server that held them is the one that now lacks them.
    const typed = this.session.pane && this.session.isLive(attempt.launchId) ? attempt.typed : undefined;
    await this.finish({ ...send, attempt: { ...attempt, typed } }, this.ledger.promptOf(send));
  }

  /** After the paste: submits if that is a step of its own, and holds the lock until the tool has recorded the prompt. */
  private async finish(send: Send, prompt: Prompt): Promise<void> {
    const { session, follower } = this;
    const { submitBuffer, launchId } = send.attempt ?? {};
    const timeoutMs = evidenceDeadlineMs(prompt.text);
    if (submitBuffer && (await this.tmux.buffers()).includes(submitBuffer)) {
      const shown = () => session.isLive(launchId) && session.view.composer !== undefined && session.driver?.shows(prompt);
      await session.waiters.until(() => shown() || !session.isLive(launchId), { timeoutMs });
      await session.look();
      if (!shown() || !(await session.pane?.paste(submitBuffer))) await this.tmux.drop(submitBuffer);
    }
    follower.follow(send);
    follower.review();
    await session.waiters.until(() => !follower.awaitsProof(send.id), { timeoutMs: 2 * timeoutMs });
  }

  private async discard({ buffer, submitBuffer }: Pick<Attempt, 'buffer' | 'submitBuffer'>): Promise<void> {
    for (const name of [buffer, withheld(buffer), submitBuffer]) if (name) await this.tmux.drop(name);
  }
}
