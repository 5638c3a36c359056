// A request of the app server's as a dialog, and an answer to that dialog as the reply.
import type { DialogOption, Question } from '../../protocol/types.js';
import type { Answer, SeenDialog } from '../tool.js';
import type { RequestId } from './rpc.js';

export interface Request {
  id: RequestId;
  method: string;
  threadId: string;
  params: Record<string, unknown>;
  /** For an edit, whose request names no file: the model's call, from the transcript. */
  patch?: string | undefined;
}

interface AskedQuestion {
  id: string;
  question: string;
  options?: { label: string; description?: string }[] | null;
}

/** An option, with the reply that chooses it. */
type Choice = DialogOption & { reply: object };

const COMMAND = 'item/commandExecution/requestApproval';
export const FILES = 'item/fileChange/requestApproval';
const PERMISSIONS = 'item/permissions/requestApproval';
const QUESTIONS = 'item/tool/requestUserInput';
const ELICITATION = 'mcpServer/elicitation/request';

/** Other requests are for the terminal UI itself to answer. */
export const isAsk = (method: string) => [COMMAND, FILES, PERMISSIONS, QUESTIONS, ELICITATION].includes(method);

const listOf = <T>(value: unknown) => (Array.isArray(value) ? (value as T[]) : []);
const allow = (reply: object): Choice => ({ id: 'allow', label: 'Yes', decision: 'allow', reply });
const deny = (reply: object): Choice => ({ id: 'deny', label: 'No', decision: 'deny', reply });
const forSession = (reply: object): Choice => ({ id: 'session', label: 'Yes, and for the rest of this session', reply });

function commandChoices({ availableDecisions, proposedExecpolicyAmendment }: Request['params']): Choice[] {
  const wider = listOf<unknown>(availableDecisions).flatMap((decision): Choice[] => {
    if (decision === 'acceptForSession') return [forSession({ decision })];
    if (!Object.hasOwn(Object(decision), 'acceptWithExecpolicyAmendment')) return [];
    const description = `allow commands that begin with ${listOf(proposedExecpolicyAmendment).join(' ')}`;
    return [{ id: 'always', label: 'Yes, and from now on', description, reply: { decision } }];
  });
  return [allow({ decision: 'accept' }), ...wider, deny({ decision: 'cancel' })];
}

function choicesOf({ method, params }: Request): Choice[] {
  switch (method) {
    case COMMAND:
      return commandChoices(params);
    case FILES:
      return [allow({ decision: 'accept' }), forSession({ decision: 'acceptForSession' }), deny({ decision: 'cancel' })];
    case PERMISSIONS: {
      const { permissions } = params;
      const none = { permissions: {}, scope: 'turn' };
      return [allow({ permissions, scope: 'turn' }), forSession({ permissions, scope: 'session' }), deny(none)];
    }
    case ELICITATION: {
      // A form with fields, or a page to visit, can be accepted only in the pane.
      const fields = Object.keys(Object(Object(params.requestedSchema).properties));
      const plain = params.mode === 'form' && fields.length === 0;
      return [...(plain ? [allow({ action: 'accept', content: {} })] : []), deny({ action: 'decline', content: null })];
    }
    default:
      return [];
  }
}

function subjectOf({ method, params, patch = '' }: Request): { tool: string; text: string } {
  if (method === COMMAND)
    return { tool: 'command', text: String(params.command ?? JSON.stringify(params.networkApprovalContext)) };
  if (method === PERMISSIONS) return { tool: 'permissions', text: JSON.stringify(params.permissions) };
  if (method === ELICITATION) return { tool: String(params.serverName), text: String(params.message) };
  const paths = [...patch.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm)].map(([, path]) => path);
  return { tool: 'edit', text: paths.join(', ') || 'the files that the pane shows' };
}

const questionsOf = ({ params }: Request) =>
  listOf<AskedQuestion>(params.questions).map(
    ({ question, options }, index, all): Question => ({
      text: question,
      multiSelect: false,
      options: (options ?? []).map(({ label, description }, n) => ({
        id: all.length > 1 ? `${index + 1}.${n + 1}` : `${n + 1}`,
        label,
        description,
      })),
    }),
  );

export function dialogOf(request: Request): SeenDialog {
  const { id, method, params } = request;
  // The server numbers its requests, and replays one under the same number.
  const identity = `request ${id}`;
  if (method === QUESTIONS) {
    const questions = questionsOf(request);
    const [text, options] = [questions.map((one) => one.text).join('\n'), questions.flatMap((one) => one.options)];
    return { identity, kind: 'question', text, options, questions, acceptsText: true };
  }
  const { tool, text } = subjectOf(request);
  return {
    identity,
    kind: 'permission',
    text: `${tool}: ${text}${params.reason ? `\n${params.reason}` : ''}`,
    options: choicesOf(request).map(({ reply: _, ...option }) => option),
    acceptsText: false,
    request: { tool, input: { ...params, patch: request.patch } },
  };
}

/** Undefined where no reply says it: a question is dismissed by ending its turn. */
export function replyOf(request: Request, answer: Answer): object | undefined {
  if (answer.kind !== 'replies') {
    return choicesOf(request).find(({ id }) => id === (answer.kind === 'option' ? answer.option.id : 'deny'))?.reply;
  }
  const answers = listOf<AskedQuestion>(request.params.questions).map(({ id }, index) => {
    const { chosen = [], text } = answer.replies[index] ?? {};
    return [id, { answers: [...chosen.map(({ label }) => label), ...(text ? [text] : [])] }];
  });
  return { answers: Object.fromEntries(answers) };
}
