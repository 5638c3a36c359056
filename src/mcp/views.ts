// What a model is shown. All of it costs the model context, so results are lean and texts are bounded. Pure.
import { isOver, lastReply } from '../protocol/receipts.js';
import type { Diff, Message, Receipt, Session } from '../protocol/types.js';

/** About 15,000 tokens, which is under what the tools take from one call. */
const BUDGET_CHARACTERS = 60_000;
/** However many texts share the budget, each keeps its opening. */
const LEAST_CHARACTERS = 200;

function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  const start = text.slice(0, most).replace(/[\ud800-\udbff]$/, '');
  return `${start}\n[${text.length - start.length} more characters are left out]`;
}

/** Cuts the longest texts, all to one length, so that together they fit the budget. */
export function fitted(texts: string[], budget = BUDGET_CHARACTERS): string[] {
  let [room, most] = [budget, budget];
  for (const [index, length] of texts
    .map((text) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    most = Math.floor(room / (texts.length - index));
    if (length > most) break;
    room -= length;
  }
  return texts.map((text) => clip(text, Math.max(most, LEAST_CHARACTERS)));
}

const AT_A_DIALOG = 'It waits on a dialog. Tell the user, who can answer it; then call wait.';

export function sessionView(session: Session, ownId: string | undefined) {
  const { id, address, state, tool, model, cwd, worktree, label, queued, dialog, notice, lastLines } = session;
  return {
    ...{ address, you: id === ownId || null, state, tool, model, cwd, branch: worktree?.branch, label, queued: queued || null },
    ...{ dialog, notice, lastLines },
  };
}

function nextStep(receipt: Receipt): string | null {
  const { id, state, dialog } = receipt;
  if (state === 'not-sent') return 'Nothing was submitted.';
  if (state === 'indeterminate') return 'It may have arrived. Do not send it again before you have read the session.';
  if (isOver(receipt)) return null;
  return dialog ? AT_A_DIALOG : `It goes on. Do not send it again: call wait with sendId ${JSON.stringify(id)}.`;
}

export function receiptView(receipt: Receipt) {
  const { id, address, state, reason, detail, turn, dialog, notice, verification } = receipt;
  const reply = lastReply(receipt);
  return {
    id,
    address,
    state,
    reason,
    detail,
    turn,
    verification: verification?.state,
    reply: reply && fitted([reply])[0],
    dialog,
    notice,
    next: nextStep(receipt),
  };
}

export const isSpoken = ({ kind }: Message) => kind === 'prompt' || kind === 'reply';

export function messagesView(messages: Message[]) {
  const texts = fitted(messages.map(({ text }) => text));
  return messages.map(({ role, at }, index) => ({ role, at, text: texts[index] }));
}

export function diffView({ files, ...rest }: Diff, most: number) {
  const listed = files.slice(0, most);
  const patches = fitted(listed.map(({ patch }) => patch));
  return { ...rest, files: listed.map((file, index) => ({ ...file, patch: patches[index] })) };
}

/** Nulls are left out. */
export const toText = (value: unknown) => JSON.stringify(value, (_key, part) => part ?? undefined);
