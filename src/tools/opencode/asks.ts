// The server's permission requests and questions as dialogs, and an answer as the request that gives it. Pure.
import type { DialogOption, Question } from '../../protocol/types.js';
import type { Answer, SeenDialog } from '../tool.js';

export interface Ask {
  id: string;
  permission?: string;
  patterns?: string[];
  always?: string[];
  metadata?: Record<string, unknown>;
  questions?: { question: string; multiple?: boolean; custom?: boolean; options?: { label: string; description?: string }[] }[];
}

const ALLOW: DialogOption = { id: 'allow', label: 'Allow once', decision: 'allow' };
const ALWAYS: DialogOption = { id: 'always', label: 'Allow always' };
const DENY: DialogOption = { id: 'deny', label: 'Reject', decision: 'deny' };

export function dialogOf({ id, permission = '', patterns = [], always = [], metadata, questions: asked }: Ask): SeenDialog {
  if (!asked) {
    // The patterns of a command line are only those of its parts that need approval.
    const subject = typeof metadata?.command === 'string' ? metadata.command : patterns.join(', ');
    const lasting = always.length ? [{ ...ALWAYS, description: `allow ${always.join(', ')} until the tool ends` }] : [];
    return {
      ...{ identity: id, kind: 'permission', text: `${permission}: ${subject}`, acceptsText: true },
      options: [ALLOW, ...lasting, DENY],
      request: { tool: permission, input: { patterns, ...metadata } },
    };
  }
  const questions = asked.map(
    ({ question, multiple = false, options = [] }, index): Question => ({
      text: question,
      multiSelect: multiple,
      options: options.map(({ label, description }, n) => ({
        id: asked.length > 1 ? `${index + 1}.${n + 1}` : `${n + 1}`,
        label,
        description,
      })),
    }),
  );
  return {
    ...{ identity: id, kind: 'question', questions, text: questions.map(({ text }) => text).join('\n') },
    options: questions.flatMap(({ options }) => options),
    acceptsText: asked.some(({ custom }) => custom !== false),
    request: { tool: 'question', input: { questions: asked } },
  };
}

export function replyOf({ id, questions }: Ask, answer: Answer): { path: string; body: object } {
  if (answer.kind === 'replies') {
    const answers = answer.replies.map(({ chosen, text }) => [...chosen.map(({ label }) => label), ...(text ? [text] : [])]);
    return { path: `/question/${id}/reply`, body: { answers } };
  }
  if (questions) return { path: `/question/${id}/reject`, body: {} };
  const { option = DENY, text: message } = answer.kind === 'option' ? answer : {};
  const reply = { [ALLOW.id]: 'once', [ALWAYS.id]: 'always' }[option.id] ?? 'reject';
  // A bare no ends the turn, and a no with words lets the model go on.
  return { path: `/permission/${id}/reply`, body: { reply, message } };
}
