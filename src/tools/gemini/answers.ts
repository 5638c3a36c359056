// Answers a dialog by keys. A digit picks an option, so no Enter is needed but for text that is seen to have arrived.
import { SignalboxError } from '../../protocol/errors.js';
import type { Question } from '../../protocol/types.js';
import { KEY } from '../../terminal/keys.js';
import type { Answer } from '../tool.js';
import { squeezed } from './dialogs.js';
import type { Panel } from './screen.js';
import { keysOf, pasteOf } from './typing.js';

/** A hold on one dialog. */
export interface Keyboard {
  /** Its box, once that has stood still and passes the test. It throws if the dialog closes or the time runs out. */
  settled(test?: (panel: Panel) => boolean): Promise<Panel>;
  type(keys: string): Promise<void>;
}

type Reply = Extract<Answer, { kind: 'replies' }>['replies'][number];

export const notTaken = (why: string) => new SignalboxError('not-confirmed', why, 'Attach, and answer it there.');

const contentOf = ({ rows }: Panel) => squeezed(rows.join(''));

/** Returns once the box has changed in answer to the keys. */
async function press(keyboard: Keyboard, keys: string): Promise<void> {
  const before = contentOf(await keyboard.settled());
  await keyboard.type(keys);
  await keyboard.settled((panel) => contentOf(panel) !== before);
}

/** Does all but the last key of a reply, and returns that key. */
async function fillIn(keyboard: Keyboard, { options, multiSelect }: Question, { chosen, text }: Reply): Promise<string> {
  const numbers = chosen.map(({ id }) => `${options.findIndex((option) => option.id === id) + 1}`);
  if (!multiSelect && numbers[0]) return numbers[0];
  for (const number of numbers) await press(keyboard, number);
  // After its options a question has "All of the above" if it takes several, a row for text, and "Done".
  const textRow = options.length + (multiSelect && options.length > 1 ? 2 : 1);
  if (text === undefined) return `${textRow + 1}`;
  if (options.length) await press(keyboard, `${textRow}`);
  await press(keyboard, keysOf(pasteOf(text, true)));
  return KEY.enter;
}

async function reply(keyboard: Keyboard, questions: Question[], replies: Reply[]): Promise<void> {
  const { rows, selected = 1, text } = await keyboard.settled();
  const tabs = rows.find((row) => row.includes('≡ Review')) ?? '';
  const opening = (question: Question | undefined) => question?.text.replace(/[^\p{L}\p{N}]/gu, '').slice(0, 20) ?? '';
  const atFirst = questions.length === 1 || text.replace(/[^\p{L}\p{N}]/gu, '').includes(opening(questions[0]));
  const typing = selected > (questions[0]?.options.length || 1);
  if (!atFirst || typing || tabs.includes('✓') || rows.some((row) => /\d\. \[x\]/.test(row)))
    throw notTaken('Someone has begun to answer in the pane.');

  for (const [index, question] of questions.entries()) {
    const last = await fillIn(keyboard, question, replies[index] ?? { chosen: [] });
    if (questions.length === 1) return keyboard.type(last);
    await press(keyboard, last);
  }
  await keyboard.settled((panel) => panel.text.includes('Review your answers'));
  await keyboard.type(KEY.enter);
}

export async function giveAnswer(keyboard: Keyboard, answer: Answer, questions: Question[] = []): Promise<void> {
  if (answer.kind === 'replies') return reply(keyboard, questions, answer.replies);
  await keyboard.settled();
  await keyboard.type(answer.kind === 'option' ? answer.option.id : KEY.escape);
}
