// Answers and interrupts: the ways other than a send in which we write to a tool.
import { SignalboxError } from '../protocol/errors.js';
import { cleanText, shellWord } from '../protocol/text.js';
import type { Dialog, Question } from '../protocol/types.js';
import type { Answer } from '../tools/tool.js';
import type { Session } from './session.js';

export interface Response {
  dialogId: string;
  decision?: 'allow' | 'deny' | undefined;
  options?: string[] | undefined;
  texts?: string[] | undefined;
}

const CLOSE_DEADLINE_MS = 5000;

function refuse(dialog: Dialog, why: string): never {
  const options = dialog.options.map(({ id, label }) => `${id} (${label})`).join(', ');
  throw new SignalboxError('invalid-answer', why, options ? `Its options are ${options}.` : 'Close it with deny, or attach.');
}

/** Texts go, in order, to the questions that have no chosen option. One left over joins a multi-select. */
function repliesOf(dialog: Dialog, questions: Question[], ids: string[], texts: string[]): Answer {
  const left = [...texts];
  const replies = questions.map((question) => {
    const chosen = question.options.filter((option) => ids.includes(option.id));
    if (chosen.length > 1 && !question.multiSelect) refuse(dialog, `"${question.text}" takes one option.`);
    const text = chosen.length ? undefined : (left.shift() ?? refuse(dialog, `"${question.text}" has no answer.`));
    return { chosen, text };
  });
  for (const [index, reply] of replies.entries()) if (questions[index]?.multiSelect) reply.text ??= left.shift();
  if (left.length) refuse(dialog, 'There are more answers than questions.');
  return { kind: 'replies', replies };
}

/** The answer that a response gives to a dialog. One that could mean two things is refused. */
export function answerOf(dialog: Dialog, { decision, options: ids = [], texts: raw = [] }: Omit<Response, 'dialogId'>): Answer {
  const texts = raw.map((text) => cleanText(text, 'answer'));
  const unknown = ids.find((id) => !dialog.options.some((option) => option.id === id));
  if (unknown !== undefined) refuse(dialog, `The dialog has no option "${unknown}".`);
  if (decision && ids.length) refuse(dialog, `Give either ${decision} or an option.`);
  if (texts.length && !dialog.acceptsText) refuse(dialog, 'The dialog takes no text.');
  if (dialog.questions && !decision) return repliesOf(dialog, dialog.questions, ids, texts);
  if (ids.length > 1 || texts.length > 1) refuse(dialog, 'The dialog takes one answer.');
  if (!decision && !ids.length && !texts.length) refuse(dialog, 'Give allow, deny, an option or a text.');

  // Words alone are a no with a reason: they never approve anything.
  const wanted = decision ?? 'deny';
  const option = dialog.options.find((candidate) => (ids.length ? candidate.id === ids[0] : candidate.decision === wanted));
  if (texts.length && option?.decision !== 'deny') refuse(dialog, 'A text can go only with a no.');
  if (option) return { kind: 'option', option, text: texts[0] };
  return wanted === 'deny' ? { kind: 'dismiss' } : refuse(dialog, 'The dialog has no plain yes.');
}

/** Returns once the dialog has closed. If `beforeAnswer` throws, nothing is answered. */
export function respond(session: Session, response: Response, beforeAnswer?: (dialog: Dialog) => void): Promise<void> {
  return session.lock.hold(async () => {
    const { dialog } = await session.look();
    const status = `\`signalbox status ${shellWord(session.address)}\``;
    if (dialog?.id !== response.dialogId) {
      const message = `The dialog ${response.dialogId} is not open in ${session.address}. Nothing was answered.`;
      throw new SignalboxError('stale-dialog', message, dialog ? `Another one is: see ${status}.` : null);
    }
    beforeAnswer?.(dialog);
    await session.driver?.answer(answerOf(dialog, response));
    if (await session.waiters.until(() => session.view.dialog?.id !== dialog.id, { timeoutMs: CLOSE_DEADLINE_MS })) return;
    throw new SignalboxError('not-confirmed', 'The dialog is still open.', `See ${status}, or attach.`);
  });
}

const lookHint = ({ address }: Session) => `See \`signalbox peek ${shellWord(address)}\`, or attach.`;

export async function requireInterruptible(session: Session): Promise<void> {
  const { state, interruptible } = await session.look();
  if (state !== 'unknown' || interruptible) return;
  throw new SignalboxError(
    'not-confirmed',
    `${session.address} shows an unknown screen, so no key was pressed.`,
    lookHint(session),
  );
}

/** Ends the running turn. An idle tool gets no key: there it could clear a draft. */
export function interrupt(session: Session, beforeKey: () => void): Promise<void> {
  return session.lock.hold(async () => {
    const busy = () => ['working', 'waiting', 'unknown'].includes(session.view.state);
    await requireInterruptible(session);
    if (!busy()) return;
    beforeKey();
    await session.driver?.interrupt();
    if (await session.waiters.until(() => !busy(), { timeoutMs: CLOSE_DEADLINE_MS })) return;
    throw new SignalboxError('not-confirmed', `${session.address} is still ${session.view.state}.`, lookHint(session));
  });
}
