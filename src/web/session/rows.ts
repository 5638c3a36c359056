// Turns a conversation's messages into the rows that are shown, and gives each prompt its receipt. Pure.
import type { Message, Receipt } from '../../protocol/types.js';

export interface Row {
  /** Of its first message in the conversation. */
  place: number;
  /** One message, or a run of calls and their results. */
  messages: [Message, ...Message[]];
}

/** A longer run is cut at the multiples of this, so that one row never holds a whole turn's work. */
const LONGEST_RUN = 100;

export const isStep = ({ kind }: Message) => kind === 'call' || kind === 'result';

export function rowsOf(messages: Message[], first = 0): Row[] {
  const rows: Row[] = [];
  for (const [index, message] of messages.entries()) {
    const [last, place] = [rows.at(-1), first + index];
    if (last && isStep(last.messages[0]) && isStep(message) && place % LONGEST_RUN) last.messages.push(message);
    else rows.push({ place, messages: [message] });
  }
  return rows;
}

/** What a prompt and its receipt have in common. */
export const proofOf = (conversationId: string | null, at: string | null) => `${conversationId} ${at}`;

/** A withdrawal that the person asked for needs no attention. */
const isMishap = ({ state, reason }: Receipt) => state === 'indeterminate' || (state === 'not-sent' && reason !== 'cancelled');

/**
 * The receipts that no message shows, in order: those on their way, those whose prompt has not been read yet, and the mishaps since
 * the last prompt. A tool that keeps no conversation has only receipts.
 */
export function loose(
  receipts: Receipt[],
  messages: Message[],
  conversationId: string | null,
  keepsConversation: boolean,
): Receipt[] {
  const lastPrompt = messages.findLast(({ kind }) => kind === 'prompt')?.at ?? '';
  return receipts
    .filter((receipt) => {
      const { state, promptAt, updatedAt, turn, evidence } = receipt;
      if (!keepsConversation || state === 'queued' || state === 'delivering') return true;
      if (state !== 'sent') return isMishap(receipt) && updatedAt >= lastPrompt;
      if (!promptAt) return evidence === 'transcript' && turn?.state === 'running';
      return receipt.conversationId === conversationId && promptAt > lastPrompt;
    })
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}
