// The Anthropic Messages API for the scripted model, as much of it as Claude Code needs.
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { PLAN, plan, roleIn, type Step, SUBAGENT_MARK, say } from '../stub/script.js';
import { type Dialect, type Exchange, sendJson, trickle } from '../stub/server.js';

type Content = string | { type: string; text?: string; content?: Content }[] | undefined;
interface Message {
  role: string;
  content: Content;
}
interface Body {
  model: string;
  stream?: boolean;
  system?: Content;
  messages: Message[];
  tools?: unknown[];
  output_config?: { format?: unknown };
}

/** Text that the CLI, not the person, adds to a user message. */
const INJECTED =
  /^(<system-reminder>|<command-(name|message)>|<local-command-|<bash-(input|stdout)>|<task-notification>|\[Request interrupted|\[Image(:| source)|This session is being continued)/;
/** Requests that replay the conversation for the CLI's own ends: compaction, suggestions, recaps. */
const SIDE_REQUEST = /^(CRITICAL: Respond with TEXT ONLY|\[SUGGESTION MODE|The user stepped away)/;
const MID_TURN = /The user sent a new message while you were working:\n([\s\S]*)\n\nThis is how Claude Code surfaces/;
const PLAN_FILE = /\/[^\s"`]*\/plans\/[\w-]+\.md/;
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const blocksOf = (content: Content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textsOf = (content: Content) => blocksOf(content).flatMap((block) => block.text ?? []);

const wrotePlan = (body: Body) =>
  blocksOf(body.messages.findLast((message) => message.role === 'assistant')?.content).some(
    (block) => 'name' in block && block.name === 'Write',
  );

/** The prompts in a user message. Several may share one; all but the last then gain a newline. */
function promptsOf(message: Message): string[] {
  return textsOf(message.content).flatMap((text, index, texts) => {
    const steered = MID_TURN.exec(text)?.[1];
    if (steered) return [steered];
    if (INJECTED.test(text)) return [];
    return [index < texts.length - 1 ? text.replace(/\n$/, '') : text];
  });
}

/** Records what is new in a request, and returns the step that answers it. */
function decide({ request, recordPrompt, recordResult }: Exchange, body: Body, seen: Set<string>): Step {
  if (!body.tools?.length) return say(body.output_config?.format ? '{"title":"Scripted title"}' : 'ok');

  const users = body.messages.filter((message) => message.role === 'user');
  const last = users.pop() ?? { role: 'user', content: [] };
  const prompts = promptsOf(last);
  const latest = prompts.at(-1);
  if (latest !== undefined && SIDE_REQUEST.test(latest)) return say('Scripted aside');

  const results = blocksOf(last.content).filter((block) => block.type === 'tool_result');
  for (const result of results) recordResult(textsOf('content' in result ? result.content : []).join('\n'));
  if (latest === undefined) return wrotePlan(body) ? { kind: 'plan' } : say(results.length ? 'DONE' : 'ok');
  const step = plan(latest);
  if (latest.startsWith(SUBAGENT_MARK)) return step;

  const conversation = request.headers['x-claude-code-session-id']?.toString();
  const earlier = users.flatMap(promptsOf);
  prompts.forEach((prompt, index) => {
    // Unanswered prompts are sent again. A repeat of the newest is a second delivery, unless it retries our own failure.
    const place = JSON.stringify([conversation, users.length, index, prompt]);
    if (seen.has(place) && (index < prompts.length - 1 || step.kind === 'fail')) return;
    seen.add(place);
    recordPrompt({
      prompt,
      history: [...earlier, ...prompts.slice(0, index)],
      conversation,
      model: body.model,
      role: roleIn(textsOf(body.system).join('\n')),
      images: blocksOf(last.content).filter((block) => block.type === 'image').length,
    });
  });
  return step;
}

function toolCall(step: Step, body: Body): { name: string; input: unknown } | undefined {
  switch (step.kind) {
    case 'run':
      return { name: 'Bash', input: { command: step.command } };
    case 'write':
      return { name: 'Write', input: { file_path: step.path, content: 'scripted' } };
    case 'call':
      return { name: step.name, input: step.input };
    case 'ask':
      return { name: 'AskUserQuestion', input: { questions: step.questions } };
    case 'plan': {
      // A plan is shown only from the file that the CLI names, so it takes two calls.
      if (wrotePlan(body)) return { name: 'ExitPlanMode', input: {} };
      return { name: 'Write', input: { file_path: PLAN_FILE.exec(JSON.stringify(body.messages))?.[0], content: PLAN } };
    }
    case 'subagent':
      return {
        name: 'Agent',
        input: { description: 'Scripted subagent', prompt: step.prompt, subagent_type: 'general-purpose' },
      };
    default:
      return undefined;
  }
}

async function answer(response: ServerResponse, body: Body, step: Step): Promise<void> {
  const call = toolCall(step, body);
  const text = step.kind === 'text' ? step.text : '';
  const block = call ? { type: 'tool_use', id: `toolu_${randomUUID().replaceAll('-', '')}`, ...call } : { type: 'text', text };
  const stop_reason = call ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 100, output_tokens: 20 };
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model: body.model, usage };
  if (!body.stream) return sendJson(response, 200, { ...message, content: [block], stop_reason });

  const emit = (type: string, data: object) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const delta = (value: object) => emit('content_block_delta', { index: 0, delta: value });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  emit('message_start', { message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } } });
  emit('content_block_start', { index: 0, content_block: { ...block, ...(call ? { input: {} } : { text: '' }) } });
  if ('afterSeconds' in step) await trickle(response, step.afterSeconds, () => emit('ping', {}));
  if ('seconds' in step) await trickle(response, step.seconds, () => delta({ type: 'text_delta', text: '. ' }));
  delta(call ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) } : { type: 'text_delta', text });
  emit('content_block_stop', { index: 0 });
  emit('message_delta', { delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } });
  emit('message_stop', {});
  response.end();
}

export function anthropicDialect(): Dialect {
  const seen = new Set<string>();
  return {
    paths: /\/v1\/messages/,
    async handle(exchange) {
      const { request, response } = exchange;
      if (request.url?.includes('count_tokens')) return sendJson(response, 200, { input_tokens: 10 });
      const body = exchange.body as Body;
      const step = decide(exchange, body, seen);
      if (step.kind !== 'fail') return answer(response, body, step);
      const error = { type: ERROR_TYPES[step.status] ?? 'api_error', message: 'scripted' };
      sendJson(response, step.status, { type: 'error', error });
    },
  };
}
