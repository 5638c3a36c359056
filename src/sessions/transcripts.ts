// Reading and deleting the transcripts of a session's conversations.
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { SignalboxError } from '../protocol/errors.js';
import type { Deletion, Message } from '../protocol/types.js';
import { otherHolder } from './launch.js';
import { conversationsOf, pendingFork } from './lineage.js';
import type { Session } from './session.js';

const ROLES: Record<Message['kind'], Message['role']> = {
  prompt: 'user',
  command: 'user',
  reply: 'assistant',
  call: 'tool',
  result: 'tool',
  note: 'system',
};

export async function messagesOf(session: Session, all: boolean, limit = Number.POSITIVE_INFINITY): Promise<Message[]> {
  const { tool, conversationId: current, record } = session;
  if (!tool.conversations)
    throw new SignalboxError('unsupported', `${tool.name} keeps no conversation.`, 'Use `signalbox peek`.');
  const messages: Message[] = [];
  const parent = pendingFork(record.lineage);
  for (const conversationId of all ? conversationsOf(record.lineage) : current ? [current] : []) {
    // Until its first prompt, a fork's past is only in its parent's transcript.
    const transcript = session.transcript((conversationId === current && parent) || conversationId);
    for (let from = 0; transcript; await yieldTurn()) {
      const { entries, next } = transcript.read(from);
      if (next === from) break;
      from = next;
      for (const entry of entries) {
        const at = new Date(entry.at).toISOString();
        if (entry.kind === 'queued' || (entry.kind === 'end' && entry.outcome === 'completed')) continue;
        const [kind, text] = entry.kind === 'end' ? (['note', entry.error ?? 'Interrupted.'] as const) : [entry.kind, entry.text];
        messages.push({ conversationId, at, role: ROLES[kind], kind, text });
      }
      messages.splice(0, messages.length - limit);
    }
  }
  return messages;
}

/** Which transcripts go with a session. It refuses if a fork needs one of them. */
export function planDeletion(session: Session, sessions: Session[]): Pick<Deletion, 'deleted' | 'kept'> {
  const others = sessions.filter((other) => other !== session && other.tool === session.tool);
  const { lineage } = session.record;
  const plan: Pick<Deletion, 'deleted' | 'kept'> = { deleted: [], kept: [] };
  for (const id of conversationsOf(lineage).filter((candidate) => session.transcript(candidate)?.exists())) {
    const refers = (other: Session) =>
      other.tool.conversations?.fork === 'refers' && other.record.lineage.chain.some((link) => link.forkOf === id);
    const fork = others.find((other) => pendingFork(other.record.lineage) === id || refers(other));
    if (fork) {
      const hint = `${refers(fork) ? 'Delete that fork' : 'Send that fork a prompt, or delete it,'} first; or leave --transcript out.`;
      throw new SignalboxError('fork-depends', `${fork.address} still needs the transcript of ${session.address}.`, hint);
    }
    const sharer = others.find((other) => conversationsOf(other.record.lineage).includes(id))?.address;
    const holder = sharer ?? otherHolder(session, id, sessions);
    const visited = id !== session.conversationId && !lineage.chain.some((link) => link.id === id && link.began);
    if (holder) plan.kept.push({ conversationId: id, why: `${holder} has it too` });
    else if (visited) plan.kept.push({ conversationId: id, why: 'it began elsewhere, and this session has left it' });
    else plan.deleted.push(id);
  }
  return plan;
}
