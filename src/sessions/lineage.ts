// Which conversations a session has been in, and which of them a relaunch opens. Pure.

export interface Link {
  id: string;
  /** It has had a transcript. */
  backed: boolean;
  /** This session began it, rather than resuming one that was there. */
  began: boolean;
  forkOf?: string | undefined;
}

export interface Lineage {
  /** Oldest first. Only the session's own tool process adds to it. */
  chain: Link[];
  /** How many links at the start of the chain a relaunch may no longer open. */
  retired: number;
  /** What the session was created to open. */
  origin?: { kind: 'resume' | 'fork'; id: string } | undefined;
}

/** `lost` is the conversation that should have been opened and could not be. */
export type Choice = ({ kind: 'fresh' } | { kind: 'resume' | 'fork'; id: string }) & { lost?: string | undefined };

export const tailOf = ({ chain, retired }: Lineage): Link | undefined => chain.slice(retired).at(-1);

/** The conversation that a fork has yet to copy. */
export function pendingFork(lineage: Lineage): string | undefined {
  const tail = tailOf(lineage);
  if (tail) return tail.backed ? undefined : tail.forkOf;
  return lineage.origin?.kind === 'fork' ? lineage.origin.id : undefined;
}

/** Resuming a conversation that the tool cannot open kills the pane. */
export function chooseConversation(lineage: Lineage, canResume: (id: string) => boolean): Choice {
  const tail = tailOf(lineage);
  if (tail && canResume(tail.id)) return { kind: 'resume', id: tail.id };
  const parent = pendingFork(lineage);
  if (parent) return canResume(parent) ? { kind: 'fork', id: parent } : { kind: 'fresh', lost: parent };
  // A fresh conversation with no prompt yet was a wish to start again.
  if (tail && !tail.backed) return { kind: 'fresh' };
  const createdFrom = lineage.origin?.kind === 'resume' ? lineage.origin.id : undefined;
  const id = [createdFrom, lineage.chain[lineage.retired]?.id].find((candidate) => candidate && canResume(candidate));
  return id ? { kind: 'resume', id, lost: tail?.id } : { kind: 'fresh', lost: tail?.id ?? createdFrom };
}

/** Opening anything new retires every candidate. A conversation that never had a transcript is forgotten. */
export function afterChoice(lineage: Lineage, choice: Choice): Lineage {
  if (choice.kind === 'resume') return lineage;
  const chain = lineage.chain.filter((link) => link.backed);
  return { chain, retired: chain.length, origin: choice.kind === 'fork' ? { kind: 'fork', id: choice.id } : undefined };
}

/** The lineage after the tool reports the conversation that it has open. */
export function withOpened(lineage: Lineage, { id, began }: { id: string; began: boolean }): Lineage {
  const tail = tailOf(lineage);
  if (tail?.id === id) return lineage;
  const link: Link = { id, began, backed: !began, forkOf: tail || !began ? undefined : pendingFork(lineage) };
  return { ...lineage, chain: [...lineage.chain, link] };
}

export function withBackedTail(lineage: Lineage): Lineage {
  return { ...lineage, chain: lineage.chain.map((link) => (link.id === tailOf(lineage)?.id ? { ...link, backed: true } : link)) };
}

/** Each conversation once, in the order in which it was last opened. */
export const conversationsOf = ({ chain }: Lineage) => [...new Set(chain.map((link) => link.id).reverse())].reverse();
