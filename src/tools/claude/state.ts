// Combines the registry, the hook and the screen into one state. None of them is enough alone.
import type { Dialog, DialogOption, Evidence } from '../../protocol/types.js';
import type { Observation, SeenDialog } from '../tool.js';
import { dialogOf } from './asks.js';
import type { Ask } from './hooks.js';
import type { Registration } from './registry.js';
import type { Menu, Reading } from './screen.js';

export interface Signals {
  registration: Registration | undefined;
  /** The request behind the open dialog. */
  ask: Ask | undefined;
  askClosedAt: number;
  reading: Reading;
  /** Whether this launch has shown its composer yet. */
  ready: boolean;
  now: number;
}

/** How long the hook and the screen may lag behind the registry before their silence means something. */
export const LAG_MS = 500;

const KINDS: Record<string, Dialog['kind']> = { 'permission prompt': 'permission', 'input needed': 'question' };

function screenDialog({ text, labels }: Menu, registration: Registration | undefined): SeenDialog {
  const kind = /trust this (folder|repository)/i.test(labels.join())
    ? 'trust'
    : (KINDS[registration?.waitingFor ?? ''] ?? 'menu');
  const options = labels.map((label, index): DialogOption => {
    // Any other "Yes, and …" grants more than was asked.
    const allows = label === 'Yes' || (kind === 'trust' && label.startsWith('Yes'));
    const decision = allows ? 'allow' : /^No\b/.test(label) ? 'deny' : undefined;
    return { id: `${index + 1}`, label, ...(decision && { decision }) };
  });
  // Without white space, so that a resized pane shows the same dialog.
  const identity = `${registration?.statusUpdatedAt} ${text.replace(/\s/g, '')}`;
  return { identity, kind, text, options, acceptsText: false };
}

function verdict({ registration, ask, askClosedAt, reading, ready, now }: Signals): Omit<Observation, 'evidence'> {
  const { composer, panel } = reading;
  const unsure = ready ? 'unknown' : 'starting';
  if (!registration?.status) {
    const isMenu = !ready && !composer && panel && panel.selected !== -1 && panel.labels.length > 1;
    return isMenu ? { state: 'waiting', dialog: screenDialog(panel, undefined) } : { state: unsure };
  }
  const lag = Math.max(registration.statusUpdatedAt ?? 0, askClosedAt) + LAG_MS - now;
  const changing = lag > 0 ? ({ state: ready ? 'working' : 'starting', recheckMs: lag } as const) : undefined;
  switch (registration.status) {
    case 'busy':
      return { state: 'working', composer };
    case 'waiting':
      if (ask) return { state: 'waiting', dialog: dialogOf(ask) };
      // The tool holds a dialog back until the keyboard has been quiet for a moment.
      if (composer && !panel?.labels.length) return { state: 'working' };
      return changing ?? (panel?.text ? { state: 'waiting', dialog: screenDialog(panel, registration) } : { state: 'unknown' });
    // "shell" is idle with a command left running in the background.
    case 'idle':
    case 'shell':
      return composer ? { state: 'idle', composer } : (changing ?? { state: unsure });
    default:
      return { state: 'unknown' };
  }
}

function evidenceOf({ registration, ask, reading: { composer, panel } }: Signals): Evidence[] {
  const { status, waitingFor, pid } = registration ?? {};
  const withoutComposer = panel?.labels.length ? `a menu of ${panel.labels.length} options` : 'no composer';
  return [
    { source: 'registry', says: status ? `${status}${waitingFor ? ` (${waitingFor})` : ''}, for pid ${pid}` : 'no entry' },
    { source: 'hook', says: ask ? `holds a request for ${ask.tool}` : 'holds no request' },
    { source: 'screen', says: composer ? `the composer, ${composer.draft ? 'with a draft' : 'empty'}` : withoutComposer },
  ];
}

export const judge = (signals: Signals): Observation => ({ ...verdict(signals), evidence: evidenceOf(signals) });
