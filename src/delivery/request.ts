// A request to send, checked and made into a row of the outbox.
import { createHash, randomUUID } from 'node:crypto';
import { SignalboxError } from '../protocol/errors.js';
import type { Params } from '../protocol/methods.js';
import { cleanText } from '../protocol/text.js';
import { MAX_IMAGE_BYTES } from '../protocol/wire.js';
import type { Session } from '../sessions/session.js';
import { roleHash } from '../sessions/settings.js';
import { parseImage, storeImage } from './images.js';
import type { Send } from './sends.js';

/** A send with `now` that a crash left queued must not go in long after. */
const EXPIRES_MS = { usual: 86_400_000, now: 60_000 };
/** Room for a large test suite. The session's queue waits meanwhile. */
const VERIFY_TIMEOUT_MS = 30 * 60_000;

export type Request = Omit<Params<'chat.send'>, 'key' | 'agentId' | 'ifId' | 'host' | 'caller'>;
export type Content = ReturnType<typeof parseRequest>;

export function parseRequest(request: Request) {
  const { id = randomUUID(), now = false, steer = false, command = false, model = null, verify } = request;
  const text = cleanText(request.text);
  const images = (request.images ?? []).map(parseImage);
  if (images.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_IMAGE_BYTES)
    throw new SignalboxError('invalid-image', 'The images are over 20 MB.', 'Send smaller ones.');
  if (command && (steer || images.length))
    throw new SignalboxError('invalid-params', 'A command cannot steer, or carry an image.');
  if (steer && model) throw new SignalboxError('invalid-params', 'A running turn cannot change its model.');
  const content = [
    text,
    command,
    model,
    images.map(({ file }) => file),
    ...(verify ? [verify.command, verify.retries ?? 0] : []),
  ];
  const digest = createHash('sha256').update(JSON.stringify(content)).digest('hex');
  return { ...request, id, now, steer, command, model, text, images, digest };
}

export function requireFit({ tool, address }: Session, { verify }: Content): void {
  if (!verify?.retries || tool.conversations) return;
  throw new SignalboxError('unsupported', `${address} would run a failure's output as a command.`, 'Leave out --retries.');
}

export function newSend({ id: sessionId, address, dir }: Session, content: Content): Send {
  const { id, digest, now, steer, command, model, hopsLeft, verify, expiresMs = EXPIRES_MS[now ? 'now' : 'usual'] } = content;
  const createdAt = Date.now();
  return {
    ...{ id, sessionId, address, digest, now, steer, command, model, hopsLeft, ifRole: roleHash(content.ifRole) },
    images: content.images.map((image) => storeImage(dir, image)),
    ...{ createdAt, updatedAt: createdAt, expiresAt: createdAt + expiresMs },
    ...{ state: 'queued', reason: null, detail: null, evidence: null, attempt: null },
    ...{ turn: null, reply: null, notice: null, conversationId: null },
    verification: verify && {
      ...{ command: verify.command, retries: verify.retries ?? 0, timeoutMs: verify.timeoutMs ?? VERIFY_TIMEOUT_MS },
      ...{ state: 'pending', detail: null, runs: [], fixId: null },
    },
  };
}
