// Prompts in, receipts out: each prompt reaches its tool at most once, and its receipt says truthfully whether it did.
import { rmSync } from 'node:fs';
import { SignalboxError } from '../protocol/errors.js';
import { addressOf, type SessionKey } from '../protocol/keys.js';
import { isOver } from '../protocol/receipts.js';
import { shellWord } from '../protocol/text.js';
import type { Receipt, Withdrawal } from '../protocol/types.js';
import { interrupt, requireInterruptible } from '../sessions/dialogs.js';
import type { Session } from '../sessions/session.js';
import type { Sessions } from '../sessions/sessions.js';
import type { Deadline } from '../sessions/waiters.js';
import { evidenceDeadlineMs } from './follower.js';
import { Outbox, type OutboxContext } from './outbox.js';
import { receiptOf } from './receipt.js';
import { type Content, newSend, parseRequest, type Request, requireFit } from './request.js';
import { mayRetry } from './rules.js';
import type { Send, Sends, StoredVerification, Verifying } from './sends.js';

const DAY_MS = 86_400_000;
const KEEP_RECEIPTS_MS = 30 * DAY_MS;
const MAX_QUEUED = 1000;
/** A command that a turn left running in the background still belongs to that turn's chain of relays. */
const AFTERMATH_MS = 60_000;

const conflict = (id: string, what: string) =>
  new SignalboxError(
    'id-conflict',
    `The id ${id} belongs to a send ${what}. Nothing was sent.`,
    `See \`signalbox receipt ${shellWord(id)}\`. A new send needs a new id.`,
  );

export class Delivery {
  private readonly outboxes = new Map<Session, Outbox>();
  private readonly sends: Sends;
  private opened = false;
  private prunedAt = 0;

  constructor(
    private readonly sessions: Sessions,
    private readonly context: Omit<OutboxContext, 'revive'>,
  ) {
    this.sends = context.sends;
  }

  /** Picks up where the last daemon left off. The sessions must be open. */
  async open(): Promise<void> {
    const attempts = this.sessions.all().flatMap(({ id }) => this.sends.inPhase(id, 'delivering'));
    for (const buffer of await this.context.tmux.buffers()) {
      const witness = attempts.some(({ attempt }) => attempt?.buffer && buffer.startsWith(attempt.buffer));
      if (/^(send|keys)-/.test(buffer) && !witness) await this.context.tmux.drop(buffer);
    }
    this.opened = true;
    for (const session of this.sessions.all()) session.poke();
  }

  close(): void {
    this.opened = false;
    for (const outbox of this.outboxes.values()) outbox.close();
  }

  private outbox(session: Session): Outbox {
    const outbox = this.outboxes.get(session) ?? new Outbox(session, { ...this.context, revive: (s) => this.sessions.revive(s) });
    if (this.sessions.withId(session.id)) this.outboxes.set(session, outbox);
    return outbox;
  }

  onSignal(session: Session): void {
    if (this.opened && this.sessions.withId(session.id)) this.outbox(session).onSignal();
  }

  withdraw(session: Session, why: Withdrawal): void {
    this.outbox(session).withdraw(why);
  }

  onDelete(session: Session): void {
    const outbox = this.outbox(session);
    // In this order, since a turn that is found to have ended may begin a verification.
    outbox.follower.review();
    outbox.withdraw('deleted');
    outbox.ledger.recordAll(this.sends.inPhase(session.id, 'delivering'), {
      state: 'indeterminate',
      reason: 'no-evidence',
      attempt: null,
    });
    this.sends.orphan(session.id, session.address);
    outbox.close();
    this.outboxes.delete(session);
  }

  onErased(conversationId: string, sessions: Session[]): void {
    for (const image of this.sends.forgetConversation(
      conversationId,
      sessions.map(({ id }) => id),
    ))
      rmSync(image, { force: true });
  }

  summary(session: Session) {
    return { queued: this.sends.queue(session.id).count, lastSend: this.outbox(session).ledger.lastSend };
  }

  obstacle(session: Session) {
    return this.outbox(session).obstacleFor() ?? null;
  }

  describe(send: Send): Receipt {
    const session = this.sessions.withId(send.sessionId);
    return receiptOf(send, this.sends, session, () => session && this.outbox(session).obstacleFor(send));
  }

  verifying(session: Session): Verifying | undefined {
    return this.sends.verifying(session.id);
  }

  /** Does nothing once that send's verification has ended. */
  recordVerification(session: Session, id: string, change: Partial<StoredVerification>): void {
    const send = this.verifying(session);
    if (send?.id === id) this.outbox(session).ledger.record(send, { verification: { ...send.verification, ...change } });
  }

  /** How many relays may follow from what the session does now. Undefined if no relay led to it. */
  hopsLeft({ id }: Session): number | undefined {
    const open = (['delivering', 'followed', 'verifying'] as const).flatMap((phase) => this.sends.inPhase(id, phase));
    const last = this.sends.lastSent(id, Date.now() - AFTERMATH_MS);
    const counts = (open.length ? open : last).flatMap(({ hopsLeft }) => hopsLeft ?? []);
    return counts.length ? Math.min(...counts) : undefined;
  }

  find(id: string): Receipt | undefined {
    const send = this.sends.get(id);
    return send && this.describe(send);
  }

  private stored(id: string): Send {
    const send = this.sends.get(id);
    if (send) return send;
    const hint = "A receipt is kept for 30 days, on its session's host: name another with --host.";
    throw new SignalboxError('receipt-not-found', `There is no send with the id ${id}.`, hint);
  }

  receipt(id: string): Receipt {
    return this.describe(this.stored(id));
  }

  receipts(session: Session, limit: number): Receipt[] {
    return this.sends.latest(session.id, limit).map((send) => this.describe(send));
  }

  /** Throws if the session could never take this request. */
  check(session: Session, request: Request): void {
    requireFit(session, parseRequest(request));
  }

  /** The send that has this id already. It throws if that one has other content. */
  private earlier({ id, digest }: Content): Send | undefined {
    const earlier = this.sends.get(id);
    if (earlier && earlier.digest !== digest) throw conflict(id, 'with other content');
    return earlier;
  }

  private store(session: Session, content: Content, retry: boolean): void {
    const earlier = this.earlier(content);
    if (earlier && earlier.sessionId !== session.id) throw conflict(content.id, 'to another session');
    if (earlier && !(retry && mayRetry(earlier))) return;
    requireFit(session, content);
    this.makeRoom(session);
    const [send, outbox] = [newSend(session, content), this.outbox(session)];
    outbox.ledger.add(send, content.text, session.lock.grants);
    outbox.failsCondition(send);
  }

  /** Stores a send, unless its id has one already, and does not wait. */
  enqueue(session: Session, request: Request): Receipt {
    const content = parseRequest(request);
    this.store(session, content, false);
    return this.receipt(content.id);
  }

  /** Returns once the send has settled, or must wait for something other than the tool's start. */
  async send(key: SessionKey, request: Request, signal?: AbortSignal): Promise<Receipt> {
    const content = parseRequest(request);
    const { id, text } = content;
    const earlier = this.earlier(content);
    // A receipt outlives its session.
    if (earlier?.address === addressOf(key) && !this.sessions.withId(earlier.sessionId) && !this.sessions.has(key))
      return this.describe(earlier);
    const session = this.sessions.find(key);
    this.store(session, content, true);
    // Only a fault of ours, such as a full disk, keeps a send queued this long with nothing in its way.
    const timeoutMs = session.tool.startDeadlineMs + 3 * evidenceDeadlineMs(text);
    for (;;) {
      const receipt = (await session.waiters.until(() => this.returnable(id), { timeoutMs, signal })) ?? this.receipt(id);
      if (receipt.state !== 'delivering' || signal?.aborted) return receipt;
    }
  }

  private returnable(id: string): Receipt | false {
    const send = this.stored(id);
    const receipt = this.describe(send);
    if (send.state !== 'queued') return send.state !== 'delivering' && receipt;
    const { reason } = receipt;
    const judgedSoon = !reason || reason === 'starting' || send.now || (send.steer && reason !== 'draft' && reason !== 'busy');
    return !judgedSoon && receipt;
  }

  private makeRoom(session: Session): void {
    if (this.sends.queue(session.id).count >= MAX_QUEUED) {
      const hint = `Wait for them, or clear them with \`signalbox interrupt ${shellWord(session.address)}\`.`;
      throw new SignalboxError('queue-full', `${session.address} has ${MAX_QUEUED} queued sends. This one was not stored.`, hint);
    }
    if (Date.now() - this.prunedAt < DAY_MS) return;
    this.sends.forgetBefore(Date.now() - KEEP_RECEIPTS_MS);
    this.prunedAt = Date.now();
  }

  cancel(id: string): Receipt {
    const send = this.stored(id);
    const session = this.sessions.withId(send.sessionId);
    if (send.state === 'queued' && session) this.outbox(session).refuse(send, 'cancelled');
    else if (send.state !== 'not-sent') {
      const hint = 'End its turn with `signalbox interrupt`.';
      throw new SignalboxError('not-cancellable', `The send ${id} has left the queue: it is ${send.state}.`, hint);
    }
    return this.receipt(id);
  }

  async interrupt(session: Session, keepQueue: boolean): Promise<void> {
    await requireInterruptible(session);
    const outbox = this.outbox(session);
    if (!keepQueue) outbox.withdraw('interrupted');
    return interrupt(session, () => outbox.follower.noteInterrupt());
  }

  /** Waits for the end of one send's turn, or with no id for an idle session and an empty outbox. Stops at a dialog. */
  async wait(session: Session, id: string | undefined, deadline: Deadline): Promise<void> {
    if (id !== undefined && this.stored(id).sessionId !== session.id) {
      throw new SignalboxError('id-conflict', `The send ${id} belongs to another session than ${session.address}.`);
    }
    const sendIsOver = (sendId: string) => isOver(this.receipt(sendId)) || session.dialog;
    const sessionIsQuiet = () => {
      const { state } = session.view;
      if (session.dialog) return true;
      if (!this.outbox(session).isEmpty) return false;
      if (state !== 'exited' && state !== 'stopped') return state === 'idle';
      const hint = `Start it with \`signalbox restart ${shellWord(session.address)}\`.`;
      throw new SignalboxError('session-ended', `${session.address} ${state === 'exited' ? 'has exited' : 'is stopped'}.`, hint);
    };
    await session.look();
    if (await session.waiters.until(() => (id === undefined ? sessionIsQuiet() : sendIsOver(id)), deadline)) return;
    const again = `signalbox wait ${shellWord(session.address)}${id === undefined ? '' : ` --send ${shellWord(id)}`}`;
    throw new SignalboxError(
      'timeout',
      `${session.address} is still ${session.view.state}.`,
      `It goes on. Wait again with \`${again}\`.`,
    );
  }
}
