// Reads a session's current conversation in pieces, so that a viewer pays only for what is new.
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Excerpt } from '../protocol/methods/views.js';
import type { Message } from '../protocol/types.js';
import { messageOf } from '../tools/messages.js';
import { pendingFork } from './lineage.js';
import type { Session } from './session.js';

/** Tool output is most of a transcript's bytes. At this length a thousand messages still fit in one reply. */
const MAX_OUTPUT_UNITS = 16_000;
const USUAL_LIMIT = 200;

const shortened = (message: Message): Message =>
  message.kind === 'result' && message.text.length > MAX_OUTPUT_UNITS
    ? { ...message, text: `${message.text.slice(0, MAX_OUTPUT_UNITS).toWellFormed()}\n…` }
    : message;

/** Until its first prompt, a fork's past is only in its parent's transcript. A cursor is good for one such source. */
function sourceOf(session: Session) {
  const { conversationId } = session;
  const id = conversationId && (pendingFork(session.record.lineage) ?? conversationId);
  const transcript = id ? session.transcript(id) : undefined;
  return {
    name: `${conversationId ?? ''}/${id ?? ''}/`,
    read(from: number) {
      const { entries = [], next = from } = transcript?.read(from) ?? {};
      return { messages: entries.flatMap((entry) => messageOf(conversationId ?? '', entry)).map(shortened), next };
    },
  };
}

async function fromTheStart(session: Session, limit: number, before: number): Promise<Excerpt> {
  const source = sourceOf(session);
  let [kept, count, position] = [[] as Message[], 0, 0];
  for (; count < before; await yieldTurn()) {
    const { messages, next } = source.read(position);
    if (next === position) break;
    const wanted = messages.slice(0, before - count);
    [kept, count, position] = [[...kept, ...wanted].slice(-limit), count + wanted.length, next];
  }
  return { messages: kept, first: count - kept.length, cursor: source.name + position };
}

export async function excerptOf(
  session: Session,
  { limit = USUAL_LIMIT, before, cursor, waitMs = 1 }: { limit?: number; before?: number; cursor?: string; waitMs?: number },
  signal: AbortSignal,
): Promise<Excerpt> {
  const anew = () => fromTheStart(session, limit, before ?? Number.POSITIVE_INFINITY);
  const [, name, digits] = /^(.*\/)(\d{1,15})$/.exec(cursor ?? '') ?? [];
  if (name === undefined) return anew();
  let position = Number(digits);
  const news = await session.waiters.until(
    () => {
      const source = sourceOf(session);
      if (source.name !== name) return 'moved';
      for (;;) {
        const { messages, next } = source.read(position);
        if (next === position) return false;
        position = next;
        if (messages.length) return messages;
      }
    },
    { timeoutMs: waitMs, signal },
  );
  return news === 'moved' ? anew() : { messages: news ?? [], first: null, cursor: name + position };
}
