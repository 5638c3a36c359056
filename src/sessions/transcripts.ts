// Reading and deleting the transcripts of a session's conversations.
import { existsSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { SignalboxError } from '../protocol/errors.js';
import { shellWord } from '../protocol/text.js';
import type { Deletion, Erasure, Message } from '../protocol/types.js';
import { erase, SHARES_A_PAST, sourcesOf } from '../tools/erase.js';
import { archiveOf, storesOf, toolNamed, usesStore } from '../tools/index.js';
import { messageOf } from '../tools/messages.js';
import type { Env } from '../tools/tool.js';
import { otherHolder } from './launch.js';
import { conversationsOf, pendingFork } from './lineage.js';
import type { Roster } from './roster.js';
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

/** A stored conversation. `forks` are the stored conversations that name it as their parent. */
interface Conversation {
  tool: string;
  dir: string;
  conversationId: string;
  forks: string[];
}

const inStoreOf =
  ({ tool, dir }: Conversation) =>
  (session: Session) =>
    session.tool.name === tool && usesStore(session, dir);

/** A fork needs its parent until it has a transcript of its own, and for ever if that only refers to the parent's. */
function forkRefusal(parent: Conversation, sessions: Session[]): SignalboxError | undefined {
  const { conversationId: id } = parent;
  const refusal = (fork: string, hint: string) =>
    new SignalboxError('fork-depends', `${fork} is a fork that still needs the conversation ${id}.`, hint);
  const unprompted = sessions.filter(({ record }) => pendingFork(record.lineage) === id).find(inStoreOf(parent));
  const refers = toolNamed(parent.tool).conversations?.fork === 'refers';
  if (unprompted)
    return refusal(unprompted.address, `${refers ? 'Delete that fork' : 'Send that fork a prompt, or delete it,'} first.`);
  const [fork] = refers ? parent.forks : [];
  if (!fork) return undefined;
  const owner = sessions.find(({ conversationId }) => conversationId === fork)?.address;
  const command = owner ? `rm ${shellWord(owner)} --transcript` : `history rm ${fork}`;
  return refusal(owner ?? fork, `Delete it first, with \`signalbox ${command}\`.`);
}

/** Which transcripts go with a session. It refuses if a fork needs one of them. */
export async function planDeletion(
  session: Session,
  roster: Roster,
  forksOf: (id: string) => Promise<string[]>,
): Promise<Pick<Deletion, 'deleted' | 'kept'>> {
  const { tool, record, place } = session;
  const others = () => roster.all().filter((other) => other !== session && other.tool === tool);
  const plan: Pick<Deletion, 'deleted' | 'kept'> = { deleted: [], kept: [] };
  for (const id of conversationsOf(record.lineage).filter((candidate) => session.transcript(candidate)?.exists())) {
    const sharer = others().find((other) => conversationsOf(other.record.lineage).includes(id))?.address;
    const holder = sharer ?? otherHolder(session, id, others());
    const visited = id !== session.conversationId && !record.lineage.chain.some((link) => link.id === id && link.began);
    if (holder) plan.kept.push({ conversationId: id, why: `${holder} has it too` });
    else if (visited) plan.kept.push({ conversationId: id, why: 'it began elsewhere, and this session has left it' });
    else plan.deleted.push(id);
  }
  for (const conversationId of plan.deleted) {
    // Asking brings the whole index up to date, so it is spared where the answer cannot matter.
    const stored = tool.conversations?.fork === 'refers' ? await forksOf(conversationId) : [];
    const forks = stored.filter((fork) => !plan.deleted.includes(fork));
    const refusal = forkRefusal(
      { tool: tool.name, dir: storesOf(session)[0] ?? place.configDir, conversationId, forks },
      others(),
    );
    if (refusal) throw refusal;
  }
  return plan;
}

/** The session that is in a stored conversation, and what forbids deleting it, short of a process that is none of ours. */
export function useOf(sessions: Session[], conversation: Conversation) {
  const inIt = sessions
    .filter((session) => (session.conversationId ?? session.record.launch?.opening.id) === conversation.conversationId)
    .filter(inStoreOf(conversation));
  const live = inIt.find((session) => session.isLive());
  const refusal = live
    ? new SignalboxError('conversation-in-use', `The conversation is open in ${live.address}.`, 'Stop that session first.')
    : forkRefusal(conversation, sessions);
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
    const own = sourcesOf(archive, place, id).filter((source) => archive.isOpenedIn?.(source, place) ?? true);
    for (const source of own) erasures.push(await erase(archive, place, source, hostEnv));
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
