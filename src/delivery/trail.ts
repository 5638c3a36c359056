// What a transcript says became of one prompt. Pure.
import type { Entry } from '../tools/tool.js';

type Ending = Extract<Entry, { kind: 'end' }>;

export interface Trail {
  /** `accepted`: in the tool's own queue. `over`: a later prompt has begun another turn. */
  stage: 'unproven' | 'accepted' | 'started' | 'over';
  reply?: string | undefined;
  /** Whether the model has produced anything in this turn. */
  answered?: boolean;
  /** The latest sign that the turn has ended. More output takes it back. */
  ending?: Ending | undefined;
}

/** `isOurs` says whether a recorded text is the prompt. Entries must be newer than the attempt. */
export function advance(trail: Trail, entry: Entry, isOurs: (recorded: { text: string; messageId?: string }) => boolean): Trail {
  switch (trail.stage) {
    case 'unproven':
      // A prompt out of the tool's queue went in before this attempt, or its queueing would have been seen.
      if (entry.kind === 'prompt' && !entry.via && isOurs(entry)) return { stage: 'started' };
      return entry.kind === 'queued' && isOurs(entry) ? { stage: 'accepted' } : trail;
    case 'accepted':
      return entry.kind === 'prompt' && isOurs(entry) ? { stage: 'started' } : trail;
    case 'over':
      return trail;
    case 'started':
      if (entry.kind === 'reply') return { ...trail, reply: entry.text, answered: true, ending: undefined };
      if (entry.kind === 'call') return { ...trail, answered: true, ending: undefined };
      // A failed or interrupted turn may still close with the tool's ordinary last row.
      if (entry.kind === 'end') return trail.ending && trail.ending.outcome !== 'completed' ? trail : { ...trail, ending: entry };
      // Queued prompts that go in together share one turn.
      if (entry.kind !== 'prompt' || entry.via === 'mid-turn' || (entry.via && !trail.answered && !trail.ending)) return trail;
      return { ...trail, stage: 'over' };
  }
}
