// Reading and deleting the transcripts of a session's conversations.
import { existsSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { SignalboxError } from '../protocol/errors.js';
import type { Deletion, Erasure, Message } from '../protocol/types.js';
import { erase, SHARES_A_PAST, sourcesOf } from '../tools/erase.js';
import { archiveOf, storesOf } from '../tools/index.js';
import { messageOf } from '../tools/messages.js';
import type { Env } from '../tools/tool.js';
import { otherHolder } from './launch.js';
import { conversationsOf, pendingFork } from './lineage.js';
import type { Session } from './session.js';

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
      messages.push(...entries.flatMap((entry) => messageOf(conversationId, entry)));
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

/** The session that is in a stored conversation, and what in the sessions forbids deleting it. */
export function useOf(
  sessions: Session[],
  { tool, dir, conversationId: id }: { tool: string; dir: string; conversationId: string },
) {
  const involved = sessions.filter(
    (session) =>
      session.conversationId === id || pendingFork(session.record.lineage) === id || session.record.launch?.opening.id === id,
  );
  const here = involved.filter((session) => session.tool.name === tool && storesOf(session).includes(dir));
  const inIt = here.filter((session) => (session.conversationId ?? session.record.launch?.opening.id) === id);
  const [live, fork] = [
    inIt.find((session) => session.isLive()),
    here.find((session) => pendingFork(session.record.lineage) === id),
  ];
  const refusal = live
    ? new SignalboxError('conversation-in-use', `The conversation is open in ${live.address}.`, 'Stop that session first.')
    : fork &&
      new SignalboxError(
        'fork-depends',
        `${fork.address} is a fork that still needs it.`,
        'Send that fork a prompt, or delete it.',
      );
  return { session: (live ?? inIt[0])?.address ?? null, refusal };
}

export async function eraseConversations(
  session: Session,
  ids: string[],
  sessions: Session[],
  hostEnv: Env,
  onErased: (id: string) => Promise<void>,
): Promise<Partial<Erasure>> {
  const { tool, place } = session;
  const erasures: Erasure[] = [];
  // Newest first, since a later one may be a fork that needs an earlier.
  for (const id of ids.toReversed()) {
    const archive = archiveOf(tool.name);
    for (const source of sourcesOf(archive, place, id)) erasures.push(await erase(archive, place, source, hostEnv));
    await onErased(id);
  }
  const forks = sessions.flatMap(({ record }) => record.lineage.chain).filter(({ forkOf }) => forkOf && ids.includes(forkOf));
  const inForks = forks
    .flatMap(({ id }) => sourcesOf(archiveOf(tool.name), place, id))
    .map(({ path }) => ({ path, why: SHARES_A_PAST }));
  const copies = [...erasures.flatMap((erasure) => erasure.stayed), ...inForks].filter(({ path }) => existsSync(path));
  const stayed = new Map(copies.map((copy) => [copy.path, copy]));
  return erasures[0] ? { mode: erasures[0].mode, stayed: [...stayed.values()] } : {};
}

/** Drops the last screen of each ended session that was in a deleted conversation. Returns all that were in it. */
export async function forgetScreens(sessions: Session[], conversationId: string): Promise<Session[]> {
  const involved = sessions.filter(({ record }) => conversationsOf(record.lineage).includes(conversationId));
  for (const session of involved) {
    const { ended } = session.record;
    if (!ended?.lastLines) continue;
    session.update({ ended: { ...ended, lastLines: null } });
    await session.pane?.remove();
  }
  return involved;
}

/** Refuses if a fork that is none of ours, and so is not in any plan, needs one of these conversations. */
export async function requireNoOtherFork(
  { tool }: Session,
  ids: string[],
  forksOf: (id: string) => Promise<string[]>,
): Promise<void> {
  for (const id of tool.conversations?.fork === 'refers' ? ids : []) {
    const fork = (await forksOf(id)).find((candidate) => !ids.includes(candidate));
    if (!fork) continue;
    const hint = `Delete it first with \`signalbox history rm ${fork}\`, or leave --transcript out.`;
    throw new SignalboxError('fork-depends', `The conversation ${fork} is a fork that needs ${id}.`, hint);
  }
}
