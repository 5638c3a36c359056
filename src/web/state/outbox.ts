// Messages on their way from this browser. Each is stored with its id before it leaves, and repeated under that id until
// the daemon has answered, which makes it arrive once. Its text is kept until the tool has it, or the person lets it go.
import { del, set, update, values } from 'idb-keyval';
import { asSignalboxError, type ErrorData } from '../../protocol/errors.js';
import { resolveKey } from '../../protocol/keys.js';
import type { Receipt, Session } from '../../protocol/types.js';
import { Atom } from './atom.js';
import type { Connection } from './connection.js';
import { channel, shelf } from './storage.js';
import { identityOf, isAway } from './world.js';

export interface Content {
  text: string;
  images: { name: string; data: string }[];
  command?: boolean;
  steer?: boolean;
  verify?: { command: string; retries: number };
}

export interface Letter {
  id: string;
  /** The session's identity. Its name may change, or pass to another session, while the letter waits. */
  to: string;
  address: string;
  content: Content;
  writtenAt: number;
  /**
   * `stored` may have left, unless it is `untried`. `unconfirmed` may have too, and the daemon cannot say what became of it.
   * `stale` waited so long that the person must say again that it is wanted.
   */
  stage: 'untried' | 'stored' | 'accepted' | 'refused' | 'unconfirmed' | 'stale';
  error?: ErrorData;
  receipt?: Receipt;
}

/** As long as the daemon lets a send wait. */
const STALE_MS = 86_400_000;
/** After these the daemon has not judged the message, or its answer was lost. */
const TRANSIENT = ['link-lost', 'daemon-unavailable', 'host-unreachable', 'timeout'];
/** These may come after the message was taken, and asking again would not help. */
const IN_DOUBT = ['bad-answer', 'internal'];
/** Time to upload at 20 kB/s, on top of what the slowest tool takes to start. */
const deadlineMs = ({ text, images }: Content) => 60_000 + images.reduce((sum, { data }) => sum + data.length, text.length) / 20;

export const isWaiting = ({ stage }: Letter) => stage === 'untried' || stage === 'stored';

export class Outbox {
  readonly letters = new Atom<Letter[]>([]);
  readonly store = shelf('outbox');
  private readonly otherTabs = channel('outbox');
  /** The sessions to which a letter is being sent, each with the epoch in which it left. */
  private readonly busy = new Map<string, number>();

  constructor(private readonly connection: Connection) {
    const resume = () => void this.load().then(() => this.flush(true));
    this.otherTabs.onmessage = () => void this.load();
    connection.epoch.listen(resume);
    connection.change.listen((change) => {
      if (change?.type === 'receipt') void this.settle(change.receipt);
      if (change?.type === 'host' || change?.type === 'session') this.flush(change.type === 'host');
    });
    resume();
  }

  /** Resolves once the message is stored. If it rejects, nothing has left. */
  async post(session: Session, content: Content): Promise<void> {
    const writtenAt = Math.max(Date.now(), ...this.letters.value.map((letter) => letter.writtenAt + 1));
    const letter: Letter = {
      id: crypto.randomUUID(),
      to: identityOf(session),
      address: session.address,
      content,
      writtenAt,
      stage: 'untried',
    };
    await this.write(set(letter.id, letter, this.store));
    this.flush();
  }

  discard(id: string): Promise<void> {
    return this.write(del(id, this.store));
  }

  async revive(id: string): Promise<void> {
    await this.amend(id, { stage: 'stored', writtenAt: Date.now() });
    this.flush();
  }

  private async load(): Promise<void> {
    const letters = await values<Letter | undefined>(this.store);
    this.letters.set(letters.filter((letter) => letter !== undefined).sort((a, b) => a.writtenAt - b.writtenAt));
  }

  private async write(change: Promise<void>): Promise<void> {
    await change;
    await this.load();
    this.otherTabs.postMessage(null);
  }

  /** False if the letter has been discarded, here or in another tab. */
  private async amend(id: string, change: Partial<Letter>): Promise<boolean> {
    await this.write(update<Letter | undefined>(id, (letter) => letter && { ...letter, ...change }, this.store));
    const kept = this.letters.value.some((letter) => letter.id === id);
    if (!kept) await del(id, this.store);
    return kept;
  }

  private async settle(receipt: Receipt): Promise<void> {
    const letter = this.letters.value.find(({ id }) => id === receipt.id);
    if (!letter || (letter.receipt && letter.receipt.updatedAt > receipt.updatedAt)) return;
    await (receipt.state === 'sent' ? this.discard(letter.id) : this.amend(letter.id, { stage: 'accepted', receipt }));
  }

  /** Sends the first waiting letter of each session. After a gap it also asks what became of those that have left. */
  private flush(afterGap = false): void {
    const { status, epoch, world, call } = this.connection;
    if (status.value !== 'online') return;
    for (const letter of this.letters.value) {
      const session = world.value?.sessions.find((candidate) => identityOf(candidate) === letter.to);
      const { host } = resolveKey(letter.address);
      if (!world.value || isAway(world.value, letter)) continue;
      if (afterGap && (letter.stage === 'accepted' || letter.stage === 'unconfirmed')) {
        call('chat.receipt', { id: letter.id, host }).then(
          (receipt) => this.settle(receipt),
          () => undefined,
        );
      }
      if (!isWaiting(letter) || this.busy.get(letter.to) === epoch.value) continue;
      const began = epoch.value;
      this.busy.set(letter.to, began);
      void this.deliver(letter, session).then((goOn) => {
        if (this.busy.get(letter.to) === began) this.busy.delete(letter.to);
        if (goOn) this.flush();
      });
    }
  }

  /** False if the letter must wait for the link to return. */
  private async deliver({ id, to, address, content, writtenAt, stage }: Letter, session: Session | undefined): Promise<boolean> {
    const { call } = this.connection;
    // Only the daemon's refusal of the send itself shows that it has not arrived.
    let refused = false;
    try {
      // It may have arrived already. Asking first also keeps one that ended `not-sent` from being tried again unasked.
      const known =
        stage === 'stored' &&
        (await call('chat.receipt', { id, host: resolveKey(address).host }).catch((error) =>
          asSignalboxError(error).code === 'receipt-not-found' ? undefined : Promise.reject(error),
        ));
      if (known) await this.settle(known);
      else if (Date.now() - writtenAt > STALE_MS) await this.amend(id, { stage: 'stale' });
      else if (await this.amend(id, { stage: 'stored' })) {
        const params = { ...resolveKey(session?.address ?? address), ifId: to.split('@')[0], id, ...content };
        const receipt = await call('chat.send', params, { timeoutMs: deadlineMs(content) }).catch((error) => {
          refused = !IN_DOUBT.includes(asSignalboxError(error).code);
          throw error;
        });
        await this.settle(receipt);
      }
      return true;
    } catch (cause) {
      const error = asSignalboxError(cause);
      if (TRANSIENT.includes(error.code)) return error.code === 'timeout';
      return this.amend(id, { stage: refused ? 'refused' : 'unconfirmed', error: error.toJSON() }).then(
        () => true,
        () => false,
      );
    }
  }
}
