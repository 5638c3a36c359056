// Combines the title, the hook, the transcript and the screen into one state. None of them is enough alone.
import type { Evidence } from '../../protocol/types.js';
import type { Observation } from '../tool.js';
import { dialogOf } from './dialogs.js';
import type { Call } from './rows.js';
import type { Reading } from './screen.js';

export interface Signals {
  reading: Reading;
  /** `unannounced`: no running process has reported a conversation. `loading`: it has yet to load that one's past. */
  phase: 'unannounced' | 'loading' | 'open';
  /** When a past was seen to finish loading; 0 if none was. */
  loadedAt: number;
  /** When the title last changed, or the composer or a box came or went. */
  changedAt: number;
  /** The calls of the model's latest message. */
  calls: Call[];
  asked: number;
  /** Whether this launch has shown its composer yet. */
  ready: boolean;
  now: number;
}

/** The composer is taken off while a command runs, and a look can fall in the middle of a repaint. */
export const LAG_MS = 1500;
/** The composer that is on screen as a past finishes loading may be the old one, which drops a paste. */
export const REPAINT_MS = 400;

function verdict({ reading, phase, loadedAt, changedAt, calls, asked, ready, now }: Signals): Omit<Observation, 'evidence'> {
  const dialog = dialogOf(reading, calls, asked);
  const lag = changedAt + LAG_MS - now;
  // A box is drawn before the title says that it asks, and only then is it known what about.
  if (dialog && reading.title === 'working' && lag > 0) return { state: 'working', recheckMs: lag };
  if (dialog) return { state: 'waiting', dialog };
  if (phase !== 'open') return { state: ready ? 'unknown' : 'starting' };
  const busy = ready ? 'working' : 'starting';
  if (loadedAt + REPAINT_MS > now) return { state: busy, recheckMs: loadedAt + REPAINT_MS - now };

  const { title, draft } = reading;
  const composer = draft === undefined ? undefined : { draft, pinned: draft !== '' };
  if (title === 'working') return { state: 'working', composer };
  // With the composer there, "Action Required" means only that a running command may want input.
  if (title && composer) return { state: title === 'ready' ? 'idle' : 'working', composer };
  if (title && lag > 0) return { state: busy, recheckMs: lag };
  return { state: ready ? 'unknown' : 'starting' };
}

const PHASES = {
  unannounced: 'no running process has reported a conversation',
  loading: 'reported a conversation whose past is not loaded yet',
  open: 'reported its conversation',
};

function evidenceOf({ phase, reading: { title, draft, panel } }: Signals): Evidence[] {
  const withoutComposer = panel?.options.length ? `a menu of ${panel.options.length} options` : 'no composer';
  return [
    { source: 'title', says: title ?? 'no state (ui.dynamicWindowTitle must be on, and ui.hideWindowTitle off)' },
    { source: 'hook', says: PHASES[phase] },
    { source: 'screen', says: draft === undefined ? withoutComposer : `the composer, ${draft ? 'with a draft' : 'empty'}` },
  ];
}

export const judge = (signals: Signals): Observation => ({ ...verdict(signals), evidence: evidenceOf(signals) });
