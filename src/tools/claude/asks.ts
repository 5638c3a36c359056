// A hook's permission request as a dialog, and an answer to that dialog as the hook's decision.
import type { DialogOption, Question } from '../../protocol/types.js';
import type { Answer, SeenDialog } from '../tool.js';
import type { Ask } from './hooks.js';
import { describeCall } from './rows.js';

interface AskedQuestion {
  question: string;
  multiSelect?: boolean;
  options?: { label: string; description?: string }[];
}

const ALLOW: DialogOption = { id: 'allow', label: 'Yes', decision: 'allow' };
const DENY: DialogOption = { id: 'deny', label: 'No', decision: 'deny' };
const ALWAYS: DialogOption = { id: 'always', label: 'Yes, and from now on' };
const ACCEPT_EDITS: DialogOption = { id: 'accept-edits', label: 'Yes, and accept its edits' };

const askedQuestions = ({ tool, input }: Ask) =>
  tool === 'AskUserQuestion' && Array.isArray(input.questions) ? (input.questions as AskedQuestion[]) : undefined;

export function dialogOf(ask: Ask): SeenDialog {
  const common = { identity: `${ask.pid} ${ask.at}`, acceptsText: true, request: { tool: ask.tool, input: ask.input } };
  const questions = askedQuestions(ask)?.map(
    ({ question, multiSelect = false, options = [] }, index, all): Question => ({
      text: question,
      multiSelect,
      options: options.map(({ label, description }, n) => ({
        id: all.length > 1 ? `${index + 1}.${n + 1}` : `${n + 1}`,
        label,
        description,
      })),
    }),
  );
  if (questions) {
    const text = questions.map((question) => question.text).join('\n');
    return { ...common, kind: 'question', text, questions, options: questions.flatMap((question) => question.options) };
  }
  if (ask.tool === 'ExitPlanMode') {
    return { ...common, kind: 'plan', text: String(ask.input.plan ?? 'Leave plan mode?'), options: [ALLOW, ACCEPT_EDITS, DENY] };
  }
  const always = ask.suggestions.length ? [{ ...ALWAYS, description: ask.suggestions.map(describeSuggestion).join('; ') }] : [];
  return { ...common, kind: 'permission', text: describeCall(ask.tool, ask.input), options: [ALLOW, ...always, DENY] };
}

function describeSuggestion({ type, rules, directories, mode, destination }: Record<string, unknown>): string {
  const named = (rules as { toolName: string; ruleContent?: string }[] | undefined)?.map(
    ({ toolName, ruleContent }) => toolName + (ruleContent ? `(${ruleContent})` : ''),
  );
  const verb = { addRules: 'allow', addDirectories: 'allow access to', setMode: 'switch to' }[String(type)] ?? type;
  return `${verb} ${named ?? directories ?? mode} (${destination})`;
}

export function decisionOf(ask: Ask, answer: Answer): object {
  if (answer.kind === 'replies') {
    const answers = askedQuestions(ask)?.map(({ question }, index) => {
      const { chosen = [], text } = answer.replies[index] ?? {};
      return [question, [...chosen.map(({ label }) => label), ...(text ? [text] : [])].join(', ')];
    });
    return { behavior: 'allow', updatedInput: { ...ask.input, answers: Object.fromEntries(answers ?? []) } };
  }
  if (answer.kind === 'dismiss' || answer.option.id === DENY.id) {
    // As in the pane: a bare no ends the turn, and a no with words lets the model go on.
    const text = answer.kind === 'option' ? answer.text : undefined;
    return { behavior: 'deny', message: text ?? 'The user declined.', interrupt: text === undefined };
  }
  const mode = answer.option.id === ACCEPT_EDITS.id ? 'acceptEdits' : 'default';
  const afterPlan = ask.tool === 'ExitPlanMode' ? [{ type: 'setMode', mode, destination: 'session' }] : undefined;
  // Without its input echoed, the approval of a plan is ignored.
  return {
    behavior: 'allow',
    updatedInput: ask.input,
    updatedPermissions: answer.option.id === ALWAYS.id ? ask.suggestions : afterPlan,
  };
}
