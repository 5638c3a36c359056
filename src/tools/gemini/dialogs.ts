// A box on screen as a dialog. The transcript's open calls give the whole of what the box shows in part. Pure.
import type { Dialog, DialogOption, Question } from '../../protocol/types.js';
import { fieldsOf, textOf } from '../fields.js';
import type { SeenDialog } from '../tool.js';
import { type Call, describeCall, listOf } from './rows.js';
import type { Panel, Reading } from './screen.js';

/** Any other yes grants more than was asked. */
const ALLOWS = /^(Allow once|Yes|Yes, manually accept edits|Trust folder \(.*)$/;
const DENIES = /^(No(, suggest changes.*| \(esc\))?|Don't trust)$/;
const YES_OR_NO = [{ label: 'Yes' }, { label: 'No' }];

/** Without white space, so that a resized pane shows the same text. */
export const squeezed = (text: string) => text.replace(/\s/g, '');

function questionsOf({ args }: Call): Question[] {
  return listOf(args.questions)
    .map(fieldsOf)
    .map(({ question, type, options, multiSelect }, index, all) => ({
      text: textOf(question),
      multiSelect: multiSelect === true && type !== 'yesno' && type !== 'text',
      options: (type === 'yesno' ? YES_OR_NO : type === 'text' ? [] : listOf(options))
        .map(fieldsOf)
        .map(({ label, description }, n) => ({
          id: all.length > 1 ? `${index + 1}.${n + 1}` : `${n + 1}`,
          label: textOf(label),
          description: textOf(description) || undefined,
        })),
    }));
}

function optionOf({ number, label }: Panel['options'][number]): DialogOption {
  const decision = ALLOWS.test(label) ? 'allow' : DENIES.test(label) ? 'deny' : undefined;
  return { id: `${number}`, label, ...(decision && { decision }) };
}

function kindOf({ options }: Panel, call: Call | undefined): Dialog['kind'] {
  if (options.some(({ label }) => label.startsWith('Trust folder ('))) return 'trust';
  if (call?.name === 'exit_plan_mode') return 'plan';
  return options.some(({ label }) => label === 'Allow once') ? 'permission' : 'menu';
}

/** `asked` counts the dialogs announced so far, which tells a request from an earlier one that looked the same. */
export function dialogOf({ panel, title }: Reading, calls: Call[], asked: number): SeenDialog | undefined {
  if (!panel) return undefined;
  const open = title === 'asking' ? calls.filter((call) => call.open) : [];
  const asking = panel.text.startsWith('Answer Questions') || panel.rows.some((row) => /Enter to s\w+ ·.*Esc to/.test(row));
  const [ask, ...otherAsks] = open.filter(({ name }) => name === 'ask_user');
  if (asking && ask && !otherAsks.length) {
    const questions = questionsOf(ask);
    return {
      identity: ask.id,
      kind: 'question',
      text: questions.map(({ text }) => text).join('\n'),
      options: questions.flatMap(({ options }) => options),
      acceptsText: true,
      questions,
      request: { tool: ask.name, input: ask.args },
    };
  }
  if (panel.selected === undefined && !(asking && title === 'asking')) return undefined;
  // Of several open calls, nothing says for certain which one the box is about.
  const call = open.length === 1 ? open[0] : undefined;
  const kind = kindOf(panel, call);
  // The box cuts a long command short. For a subagent's request, the open call is only the one that started it.
  const whole = kind === 'permission' && call?.name === 'run_shell_command' ? describeCall(call) : undefined;
  const own = call && (whole || kind === 'plan' || /^(write_file|replace|web_fetch|mcp_.*)$/.test(call.name));
  return {
    identity: `${asked} ${open.map(({ id }) => id)} ${whole ?? squeezed(panel.text)}`,
    kind,
    text: whole ?? panel.text,
    options: panel.options.map(optionOf),
    acceptsText: false,
    ...(own && { request: { tool: call.name, input: call.args } }),
  };
}
