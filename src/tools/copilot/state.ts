// Combines the extension's status and the screen into one state. Neither is enough alone.
import type { DialogOption, Evidence } from '../../protocol/types.js';
import type { Observation, SeenDialog } from '../tool.js';
import { dialogOf } from './forms.js';
import type { Permission, Status } from './mailbox.js';
import type { Menu, Reading } from './screen.js';

export interface Signals {
  /** Of the conversation that the pane last opened. */
  status: Status | undefined;
  reading: Reading;
  /** When the composer was last seen to go, or a request or a question to end. */
  changedAt: number;
  /** Whether this launch has shown its composer yet. */
  ready: boolean;
  now: number;
}

/** How long the screen and the extension may lag behind each other before a difference means something. */
export const LAG_MS = 2000;

function menuDialog({ text, labels }: Menu, permissions: Permission[]): SeenDialog {
  const [first, second] = permissions;
  const kind = first ? 'permission' : text.startsWith('Confirm folder trust') ? 'trust' : 'menu';
  const options = labels.map((label, index): DialogOption => {
    // Any "Yes, and …" grants more than was asked.
    const decision = label === 'Yes' ? 'allow' : /^No\b/.test(label) ? 'deny' : undefined;
    return { id: `${index + 1}`, label, ...(decision && { decision }) };
  });
  // With several requests open, nothing says which of them is on screen.
  const request = first && !second && { request: { tool: first.request.kind, input: first.request } };
  // Without white space, so that a resized pane shows the same dialog.
  const identity = `${first?.requestId} ${text.replace(/\s/g, '')}`;
  return { identity, kind, text, options, acceptsText: false, ...request };
}

function verdict({ status, reading, changedAt, ready, now }: Signals): Omit<Observation, 'evidence'> {
  const unsure = { state: ready ? 'unknown' : 'starting' } as const;
  if (!status?.shown) return reading.menu ? { state: 'waiting', dialog: menuDialog(reading.menu, []) } : unsure;
  const busy = status.turn || status.agents;
  if (reading.composer) {
    // A prompt goes in beside the draft, which stays where it is.
    const composer = { ...reading.composer, pinned: false };
    return { state: busy || status.permissions.length ? 'working' : 'idle', composer };
  }
  const lag = changedAt + LAG_MS - now;
  const changing = lag > 0 ? ({ state: 'working', recheckMs: lag } as const) : undefined;
  if (reading.menu) {
    const dialog = menuDialog(reading.menu, reading.menu.labels.length ? status.permissions : []);
    return (dialog.kind === 'menu' && changing) || { state: 'waiting', dialog };
  }
  const form = status.forms[0];
  return form ? { state: 'waiting', dialog: dialogOf(form) } : (changing ?? unsure);
}

function describe(status: Status | undefined): string {
  if (!status) return 'is not running';
  if (!status.shown) return 'its conversation has left the pane';
  if (status.permissions.length) return 'a permission request is open';
  if (status.forms.length) return 'a question is open';
  return status.turn ? 'a turn is running' : status.agents ? 'a subagent is running' : 'idle';
}

function evidenceOf({ status, reading: { composer, menu } }: Signals): Evidence[] {
  const withoutComposer = menu ? `a menu of ${menu.labels.length} options` : 'no composer';
  return [
    { source: 'extension', says: describe(status) },
    { source: 'screen', says: composer ? `the composer, ${composer.draft ? 'with a draft' : 'empty'}` : withoutComposer },
  ];
}

export const judge = (signals: Signals): Observation => ({ ...verdict(signals), evidence: evidenceOf(signals) });
