// The words of a notice.
import { randomUUID } from 'node:crypto';
import type { Notice } from '../../protocol/methods/push.js';
import { lastReply } from '../../protocol/receipts.js';
import type { Receipt, Session } from '../../protocol/types.js';

/** About what a lock screen shows. At four bytes each, they also fit the 4 kB of a push message. */
const MAX_CHARACTERS = { name: 80, text: 400 };

function plain(text: string, most: number): string {
  const characters = [
    ...text
      .slice(0, 4 * most)
      .replace(/[^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}]/gu, '')
      .trim(),
  ];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

function endingOf(receipt: Receipt | undefined): [what: string, text?: string | null] {
  if (!receipt) return ['finished'];
  const { turn, verification } = receipt;
  if (turn?.state !== 'completed') return ['failed', turn?.error];
  if (verification?.state !== 'failed') return ['finished', lastReply(receipt)];
  return ['failed its verification', verification.runs.at(-1)?.output.slice(-MAX_CHARACTERS.text)];
}

export function noticeOf(kind: Notice['kind'], session: Session, receipt: Receipt | undefined, url: string | null): Notice {
  const { address, label, dialog, exitCode, lastLines } = session;
  const turn = receipt?.turn?.state ?? null;
  const name = plain((label ?? address.replace(/^agent:main:|@local$/g, '')).replace(/\s+/g, ' '), MAX_CHARACTERS.name);
  const [what, text] = {
    waiting: ['needs you', dialog?.text],
    finished: endingOf(receipt),
    died: [`exited${exitCode === null ? '' : ` with code ${exitCode}`}`, lastLines?.at(-1)],
  }[kind];
  return {
    ...{ id: randomUUID(), kind, at: new Date().toISOString(), title: `${name} ${what}` },
    ...{ text: plain(text ?? '', MAX_CHARACTERS.text), name, address, sessionId: session.id, url },
    ...{ dialogId: dialog?.id ?? null, turn, verification: receipt?.verification?.state ?? null, exitCode },
  };
}

export const trialNotice = (): Notice => ({
  ...{ id: randomUUID(), kind: 'finished', at: new Date().toISOString(), title: 'Signalbox can reach you' },
  ...{ text: 'This is a trial.', name: 'Signalbox', address: '', sessionId: '', url: null },
  ...{ dialogId: null, turn: null, verification: null, exitCode: null },
});
