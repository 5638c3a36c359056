// The tool asks its questions as a form with a JSON schema. This makes a dialog of one, and its values of an answer.
import { SignalboxError } from '../../protocol/errors.js';
import type { Question } from '../../protocol/types.js';
import type { Answer, SeenDialog } from '../tool.js';

interface Choices {
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title?: string }[];
  anyOf?: { const: string; title?: string }[];
}

interface Field extends Choices {
  type?: string;
  title?: string;
  description?: string;
  items?: Choices;
}

export interface Form {
  requestId: string;
  message: string;
  requestedSchema?: { properties?: Record<string, Field> };
}

const YES_OR_NO = [
  { label: 'Yes', value: true },
  { label: 'No', value: false },
];

const fieldsOf = (form: Form) => Object.entries(form.requestedSchema?.properties ?? {});

function choicesOf(field: Field): { label: string; value: string | boolean }[] {
  if (field.type === 'boolean') return YES_OR_NO;
  const { enum: values, enumNames, oneOf, anyOf } = field.items ?? field;
  if (values) return values.map((value, index) => ({ label: enumNames?.[index] ?? value, value }));
  return (oneOf ?? anyOf ?? []).map((choice) => ({ label: choice.title ?? choice.const, value: choice.const }));
}

function questionsOf(form: Form): Question[] {
  return fieldsOf(form).map(([name, field], index, { length }) => ({
    text: length === 1 ? form.message : (field.title ?? field.description ?? name),
    multiSelect: field.type === 'array',
    options: choicesOf(field).map(({ label }, n) => ({ id: length > 1 ? `${index + 1}.${n + 1}` : `${n + 1}`, label })),
  }));
}

export function dialogOf(form: Form): SeenDialog {
  const questions = questionsOf(form);
  const text = [...new Set([form.message, ...questions.map((question) => question.text)])].join('\n');
  const options = questions.flatMap((question) => question.options);
  const common = { identity: form.requestId, kind: 'question', text, options } as const;
  return questions.length ? { ...common, questions, acceptsText: true } : { ...common, acceptsText: false };
}

function typed(name: string, { type }: Field, text: string): string | number {
  if (type === 'boolean') throw new SignalboxError('invalid-answer', `"${name}" takes no text.`, 'Choose one of its options.');
  if (type !== 'number' && type !== 'integer') return text;
  if (text.trim() && (type === 'integer' ? Number.isInteger : Number.isFinite)(Number(text))) return Number(text);
  throw new SignalboxError('invalid-answer', `"${name}" takes ${type === 'integer' ? 'an' : 'a'} ${type}.`, 'Answer with one.');
}

export function resultOf(form: Form, answer: Answer): object {
  if (answer.kind !== 'replies') return { action: 'decline' };
  const questions = questionsOf(form);
  const content = fieldsOf(form).map(([name, field], index) => {
    const { chosen = [], text } = answer.replies[index] ?? {};
    const picked = choicesOf(field).filter((_, n) => chosen.some(({ id }) => id === questions[index]?.options[n]?.id));
    const values = [...picked.map(({ value }) => value), ...(text === undefined ? [] : [typed(name, field, text)])];
    return [name, field.type === 'array' ? values : values[0]];
  });
  return { action: 'accept', content: Object.fromEntries(content) };
}
