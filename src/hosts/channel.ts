// JSON-RPC to one host over one link, for as long as that link lasts. It trusts nothing of what comes back.
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import { SignalboxError } from '../protocol/errors.js';
import { lineSplitter } from '../protocol/lines.js';
import { errorData } from '../protocol/schema.js';
import { MAX_MESSAGE_BYTES } from '../protocol/wire.js';

const incoming = z.object({
  id: z.number().nullish(),
  result: z.unknown().optional(),
  error: z.object({ data: errorData }).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
});

export type Answer = z.infer<typeof incoming> | 'lost';

/** An answer may be larger than a request: a page of history has up to 100,000 rows. */
const MAX_ANSWER_BYTES = 4 * MAX_MESSAGE_BYTES;

export class Channel {
  private lastId = 0;
  private readonly calls = new Map<unknown, (answer: Answer) => void>();
  onNotification: (method: string, params: unknown) => void = () => undefined;
  /** Resolves to the reason, where one is known. */
  readonly closed: Promise<SignalboxError | undefined>;

  constructor(private readonly stream: Duplex) {
    const limit = { maxBytes: MAX_ANSWER_BYTES, onOverflow: () => this.refuse() };
    stream.on(
      'data',
      lineSplitter((line) => line.length && !stream.destroyed && this.receive(line), limit),
    );
    this.closed = new Promise((resolve) => {
      stream.on('error', (error) => resolve(error instanceof SignalboxError ? error : undefined));
      stream.on('close', () => {
        resolve(undefined);
        for (const settle of [...this.calls.values()]) settle('lost');
      });
    });
  }

  get isOpen(): boolean {
    return !this.stream.destroyed;
  }

  /** Ends a link over which came something that is not our protocol. */
  private refuse(): void {
    this.stream.destroy(
      new SignalboxError('bad-answer', 'It sent something that is not valid.', 'Update Signalbox on both hosts.'),
    );
  }

  private receive(line: Buffer): void {
    try {
      const message = incoming.parse(JSON.parse(line.toString()));
      if (message.method === undefined) this.calls.get(message.id)?.(message);
      else this.onNotification(message.method, message.params);
    } catch {
      this.refuse();
    }
  }

  /** `read` runs before any later message is read. With `signal`, the answer is no longer waited for once that aborts. */
  call<T>(method: string, params: object, read: (answer: Answer) => T, signal?: AbortSignal): Promise<T> {
    const id = ++this.lastId;
    const text = JSON.stringify({ jsonrpc: '2.0', id, method, params });
    return new Promise((resolve, reject) => {
      if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES)
        throw new SignalboxError('message-too-large', 'The request is over 32 MB.');
      const giveUp = () => settle('lost');
      const settle = (answer: Answer) => {
        this.calls.delete(id);
        signal?.removeEventListener('abort', giveUp);
        try {
          resolve(read(answer));
        } catch (error) {
          reject(error);
        }
      };
      if (!this.isOpen) return giveUp();
      this.calls.set(id, settle);
      signal?.addEventListener('abort', giveUp);
      this.stream.write(`${text}\n`);
    });
  }
}
