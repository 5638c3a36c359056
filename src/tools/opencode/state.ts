// Combines the server's account and the screen into one state. Neither is enough for `idle`.
import type { Evidence } from '../../protocol/types.js';
import type { Observation } from '../tool.js';
import type { Activity } from './activity.js';
import { dialogOf } from './asks.js';
import type { Reading } from './screen.js';

export interface Signals {
  /** Undefined while the server cannot be heard. */
  activity: Activity | undefined;
  changedAt: number;
  /** When a prompt was stored whose turn the server has not yet said to be over. */
  promptedAt?: number | undefined;
  reading: Reading;
  /** Whether this launch has shown its composer yet. */
  ready: boolean;
  /** Whether it was launched into a conversation, and so only passes through the home screen. */
  continues: boolean;
  now: number;
}

/** How long the screen may lag behind the server before a missing composer means something. */
export const LAG_MS = 1500;

/** The start of a turn can block the server for seconds, after it has stored the prompt and before it has said so. */
export const TURN_START_MS = 30_000;

function verdict({ activity, changedAt, promptedAt, reading, ready, continues, now }: Signals): Omit<Observation, 'evidence'> {
  // A prompt by API leaves a draft where it is.
  const composer = reading.composer && { draft: reading.composer.draft, pinned: false };
  if (!ready && (!activity || !composer || (continues && reading.page === 'home'))) return { state: 'starting' };
  if (!activity) return { state: reading.working ? 'working' : 'unknown' };
  const [ask] = activity.asks;
  if (ask) return { state: 'waiting', dialog: dialogOf(ask) };
  if (activity.busy.length || reading.working) return { state: 'working', composer };
  const starting = promptedAt === undefined ? 0 : promptedAt + TURN_START_MS - now;
  if (starting > 0) return { state: 'working', composer, recheckMs: starting };
  if (composer) return { state: 'idle', composer };
  const lag = changedAt + LAG_MS - now;
  return lag > 0 ? { state: 'working', recheckMs: lag } : { state: 'unknown' };
}

function evidenceOf({ activity, reading: { composer, page, working } }: Signals): Evidence[] {
  const server = activity && `${activity.busy.length ? 'busy' : 'idle'}, with ${activity.asks.length} open requests`;
  const screen = composer && `the ${page} page's composer, ${composer.draft ? 'with a draft' : 'empty'}`;
  return [
    { source: 'api', says: server ?? 'no answer' },
    { source: 'screen', says: `${screen ?? 'no composer'}${working ? ', and a running turn' : ''}` },
  ];
}

export const judge = (signals: Signals): Observation => ({ ...verdict(signals), evidence: evidenceOf(signals) });
