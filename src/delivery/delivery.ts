// Prompts in, receipts out: each prompt reaches its tool at most once, and its receipt says truthfully whether it did.
import { createHash, randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { SignalboxError } from '../protocol/errors.js';
import { addressOf, type SessionKey } from '../protocol/keys.js';
import type { Params } from '../protocol/methods.js';
import { cleanText, shellWord } from '../protocol/text.js';
import type { Receipt, Withdrawal } from '../protocol/types.js';
import { interrupt, requireInterruptible } from '../sessions/dialogs.js';
import type { Session } from '../sessions/session.js';
import type { Sessions } from '../sessions/sessions.js';
import { roleHash } from '../sessions/settings.js';
import type { Deadline } from '../sessions/waiters.js';
import { evidenceDeadlineMs } from './follower.js';
import { parseImage, storeImage } from './images.js';
import { Outbox, type OutboxContext } from './outbox.js';
import { mayRetry } from './rules.js';
import type { Send, Sends } from './sends.js';

const DAY_MS = 86_400_000;
const KEEP_RECEIPTS_MS = 30 * DAY_MS;
const MAX_QUEUED = 1000;
/** A send with `now` that a crash left queued must not go in long after. */
const NOW_EXPIRES_MS = 60_000;

export type Request = Omit<Params<'chat.send'>, 'key' | 'agentId' | 'host' | 'caller'>;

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
    outbox.withdraw('deleted');
    outbox.follower.review();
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
    const { id, sessionId, state, detail, evidence, reply, turn, notice, conversationId } = send;
    const session = this.sessions.withId(sessionId);
    const open = state === 'queued' || turn?.state === 'running';
    return {
      id,
      address: session?.address ?? send.address,
      sessionId,
      state,
      reason: state === 'queued' && session ? (this.outbox(session).obstacleFor(send) ?? null) : send.reason,
      detail,
      evidence,
      dialog: (open && session?.dialog) || null,
      reply,
      notice,
      conversationId,
      turn,
      createdAt: new Date(send.createdAt).toISOString(),
      updatedAt: new Date(send.updatedAt).toISOString(),
    };
  }

  private stored(id: string): Send {
    const send = this.sends.get(id);
    if (send) return send;
    throw new SignalboxError('receipt-not-found', `There is no send with the id ${id}.`, 'Receipts are kept for 30 days.');
  }

  receipt(id: string): Receipt {
    return this.describe(this.stored(id));
  }

  receipts(session: Session, limit: number): Receipt[] {
    return this.sends.latest(session.id, limit).map((send) => this.describe(send));
  }

  /** Returns once the send has settled, or must wait for something other than the tool's start. */
  async send(key: SessionKey, request: Request, signal?: AbortSignal): Promise<Receipt> {
    const { id = randomUUID(), now = false, steer = false, command = false, model = null } = request;
    const text = cleanText(request.text);
    const images = (request.images ?? []).map(parseImage);
    if (command && (steer || images.length))
      throw new SignalboxError('invalid-params', 'A command cannot steer, or carry an image.');
    if (steer && model) throw new SignalboxError('invalid-params', 'A running turn cannot change its model.');
    const content = JSON.stringify([text, command, model, images.map(({ file }) => file)]);
    const digest = createHash('sha256').update(content).digest('hex');

    const earlier = this.sends.get(id);
    const conflict = (what: string) =>
      new SignalboxError(
        'id-conflict',
        `The id ${id} belongs to a send ${what}. Nothing was sent.`,
        `See \`signalbox receipt ${shellWord(id)}\`. A new send needs a new id.`,
      );
    if (earlier && earlier.digest !== digest) throw conflict('with other content');
    // A receipt outlives its session.
    if (earlier?.address === addressOf(key) && !this.sessions.withId(earlier.sessionId) && !this.sessions.has(key))
      return this.describe(earlier);
    const session = this.sessions.find(key);
    if (earlier && earlier.sessionId !== session.id) throw conflict('to another session');
    if (!earlier || mayRetry(earlier)) {
      this.makeRoom(session);
      const createdAt = Date.now();
      const send: Send = {
        ...{ id, sessionId: session.id, address: session.address, digest, now, steer, command, ifRole: roleHash(request.ifRole) },
        model,
        images: images.map((image) => storeImage(session.dir, image)),
        ...{ createdAt, updatedAt: createdAt, expiresAt: createdAt + (request.expiresMs ?? (now ? NOW_EXPIRES_MS : DAY_MS)) },
        ...{
          state: 'queued',
          reason: null,
          detail: null,
          evidence: null,
          attempt: null,
          turn: null,
          reply: null,
          notice: null,
          conversationId: null,
        },
      };
      const outbox = this.outbox(session);
      outbox.ledger.add(send, text, session.lock.grants);
      outbox.failsCondition(send);
    }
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
    const sendIsOver = (sendId: string) => {
      const { state, turn } = this.stored(sendId);
      return state === 'not-sent' || state === 'indeterminate' || (turn && turn.state !== 'running') || session.dialog;
    };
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
