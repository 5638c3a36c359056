// The decisions of delivery. Pure.
import { createHash } from 'node:crypto';
import type { LastSend, Obstacle, Reason, Refusal } from '../protocol/types.js';
import type { View } from '../sessions/session.js';
import type { Feature, Prompt } from '../tools/tool.js';
import type { Send } from './sends.js';

/** What in the session keeps a prompt from going in now. `ours` says that the draft is text of ours, and so no draft. */
export function obstacleIn(view: Omit<View, 'since' | 'evidence'>, { steer = false, ours = false } = {}): Obstacle | undefined {
  if (view.state === 'waiting') return 'prompt-waiting';
  if (view.state === 'working' && !steer) return 'busy';
  if (view.state === 'starting' || view.state === 'exited' || view.state === 'stopped') return 'starting';
  if (view.state === 'unknown' || !view.composer) return 'unknown-screen';
  return view.typing || (view.composer.pinned && !ours) ? 'draft' : undefined;
}

/** Why a send that meets an obstacle ends here; undefined if it waits. */
export function refusalAt(obstacle: Obstacle, { now, steer }: Pick<Send, 'now' | 'steer'>): Refusal | undefined {
  if (steer && (obstacle === 'prompt-waiting' || obstacle === 'unknown-screen')) return 'steer-unsupported';
  return now ? obstacle : undefined;
}

/** The features of a tool that a prompt needs. */
export function featuresOf({ steer, images, command }: Prompt, model: string | null): Feature[] {
  const needs = { steer, images: images.length > 0, commands: command, 'switch-model': model !== null };
  return (Object.keys(needs) as (keyof typeof needs)[]).filter((feature) => needs[feature]);
}

/** The id of a send that follows from another thing with an id. It stays within the 200 characters that an id may have. */
export const derivedId = (id: string, step: string) =>
  `${id.length > 150 ? createHash('sha256').update(id).digest('hex') : id}:${step}`;

const WITHDRAWALS: (Reason | null)[] = ['cancelled', 'expired', 'stopped', 'reset', 'deleted', 'interrupted'];

/** Only a send that was refused is tried again under its id. One that was taken off the queue stays off. */
export const mayRetry = ({ state, reason }: Pick<Send, 'state' | 'reason'>) =>
  state === 'not-sent' && !WITHDRAWALS.includes(reason);

/** Where an outcome stands among the lock's grants: its own grant, or for a refusal the last grant before it arrived. */
export type Standing = { grant: number } | { arrivedAfter: number };

export interface LastSendSlot {
  value: LastSend | null;
  /** The latest grant that has written here. */
  grant: number;
}

/** `lastSend` is ordered by grant, not by finishing time. News without a standing only updates the send that is there. */
export function nextLastSend(slot: LastSendSlot, value: LastSend, standing?: Standing): LastSendSlot {
  if (!standing) {
    const changed = slot.value?.id === value.id && (slot.value.state !== value.state || slot.value.reason !== value.reason);
    return changed ? { ...slot, value } : slot;
  }
  if ('grant' in standing) return standing.grant >= slot.grant ? { value, grant: standing.grant } : slot;
  return standing.arrivedAfter >= slot.grant ? { ...slot, value } : slot;
}
