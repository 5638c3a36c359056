// Combines the app server, the title and the screen into one state. The server knows the turn; only the pane knows what it shows.
import type { DialogOption, Evidence } from '../../protocol/types.js';
import type { Observation, SeenDialog } from '../tool.js';
import { dialogOf, type Request } from './asks.js';
import type { Menu, Reading } from './screen.js';
import type { AppServer, Thread } from './server.js';

export interface Signals {
  server: AppServer['state'] | undefined;
  /** The thread that the title names, if it is a person's own. */
  thread: Pick<Thread, 'id' | 'activity'> | undefined;
  request: Request | undefined;
  reading: Reading;
  /** When the title or the thread last changed. */
  changedAt: number;
  /** Until when a command of ours may still move the pane to another thread. */
  movingUntil: number;
  /** Whether this launch has shown its composer yet. */
  ready: boolean;
  now: number;
}

/** How long the server, the title and the screen may disagree before that means something. */
export const LAG_MS = 1000;
export const RECONNECT_MS = 2000;

function menuDialog({ text, labels }: Menu, epoch: string): SeenDialog {
  const trust = /Trust this folder\?/.test(text);
  const options = labels.map(
    (label, index): DialogOption => ({
      id: `${index + 1}`,
      label,
      ...(trust && /^Trust\b/.test(label) && { decision: 'allow' }),
    }),
  );
  // Without white space, so that a resized pane shows the same dialog.
  const identity = `menu ${epoch} ${text.replace(/\s/g, '')}`;
  return { identity, kind: trust ? 'trust' : 'menu', text, options, acceptsText: false };
}

function verdict(signals: Signals): Omit<Observation, 'evidence'> {
  const { server, thread, request, reading, changedAt, movingUntil, ready, now } = signals;
  const { title, menu } = reading;
  const [unsure, busy] = ready ? (['unknown', 'working'] as const) : (['starting', 'starting'] as const);
  const until = (time: number) => (time > now ? { state: busy, recheckMs: time - now } : undefined);
  const changing = until(changedAt + LAG_MS);
  const onScreen = menu ? { state: 'waiting' as const, dialog: menuDialog(menu, title?.thread ?? '') } : { state: unsure };

  if (server === 'closed') return { state: unsure, recheckMs: RECONNECT_MS };
  if (server === 'open' && request) return { state: 'waiting', dialog: dialogOf(request) };
  if (!title) return changing ?? onScreen;
  if (server !== 'open') return { state: unsure };
  if (!thread || thread.activity === 'unknown') return changing ?? { state: unsure };
  // A dialog that the server has not described is not answered by keys: they might meet the next one.
  if (thread.activity === 'waiting') return changing ?? { state: 'unknown' };

  const composer = reading.composer && { draft: reading.composer.draft, pinned: false };
  if (thread.activity === 'active') return { state: 'working', composer };
  // The UI may have a prompt that the server has yet to get, or be starting its MCP servers.
  if (['Starting', 'Working', 'Thinking', 'Waiting'].includes(title.runState)) return { state: busy };
  if (title.runState !== 'Ready') return { state: unsure };
  return composer ? (until(movingUntil) ?? { state: 'idle', composer }) : (changing ?? onScreen);
}

function evidenceOf({ server, thread, request, reading: { title, composer, menu } }: Signals): Evidence[] {
  const ofThread = thread ? `thread ${thread.id} is ${thread.activity}` : 'the pane shows no conversation of its own';
  const withoutComposer = menu ? `a menu of ${menu.labels.length} options` : 'no composer';
  return [
    { source: 'server', says: server === 'open' ? ofThread + (request ? `; asks ${request.method}` : '') : 'not connected' },
    { source: 'title', says: title ? `${title.runState}, in ${title.thread}` : 'names no thread' },
    { source: 'screen', says: composer ? `the composer, ${composer.draft ? 'with a draft' : 'empty'}` : withoutComposer },
  ];
}

export const judge = (signals: Signals): Observation => ({ ...verdict(signals), evidence: evidenceOf(signals) });
