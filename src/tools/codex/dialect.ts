// The OpenAI Responses API for the scripted model, as much of it as Codex needs.
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { plan, roleIn, type Step, say } from '../stub/script.js';
import { type Dialect, type Exchange, sendJson, trickle } from '../stub/server.js';

interface Part {
  type: string;
  text?: string;
}
interface Item {
  type?: string;
  id?: string;
  role?: string;
  content?: Part[];
  output?: unknown;
}
interface Body {
  model: string;
  input: Item[];
  prompt_cache_key?: string;
  text?: { format?: { schema?: unknown } };
}

/** What the CLI, not the person, says in the user's voice. */
const INJECTED = /^(<(environment_context|turn_aborted|user_shell_command|skill|subagent_notification)>|# AGENTS\.md)/;
const IMAGE_FRAME = /^<\/?image\b[^>]*>$/;

const newId = (kind: string) => `${kind}_${randomUUID().replaceAll('-', '')}`;
const textOf = ({ content = [] }: Item) =>
  content.flatMap(({ text }) => (text === undefined || IMAGE_FRAME.test(text) ? [] : text)).join('\n');
const isResult = ({ type }: Item) => type?.endsWith('_output') ?? false;

/** Records what is new in a request, and returns the step that answers it. */
function decide({ recordPrompt, recordResult }: Exchange, body: Body, seen: Set<string>): Step {
  // Only side requests, such as for a title, want their answer in a schema.
  if (body.text?.format?.schema) return say('{"title":"Scripted title"}');
  const { input, model, prompt_cache_key: conversation } = body;
  const last = input.at(-1);
  if (last && isResult(last)) recordResult(typeof last.output === 'string' ? last.output : JSON.stringify(last.output));

  const prompts = input.filter((item) => item.role === 'user' && !INJECTED.test(textOf(item)));
  const answeredTo = input.findLastIndex((item) => item.role === 'assistant' || isResult(item));
  const open = prompts.filter((item) => input.indexOf(item) > answeredTo);
  const instructions = input.filter(({ role }) => role === 'developer').map(textOf);
  for (const item of open) {
    // An unanswered prompt comes again under its old id. A second delivery would have a new one.
    if (item.id && seen.has(item.id)) continue;
    if (item.id) seen.add(item.id);
    recordPrompt({
      ...{ prompt: textOf(item), history: prompts.slice(0, prompts.indexOf(item)).map(textOf), conversation, model },
      role: roleIn(instructions.reverse().join('\n')),
      images: item.content?.filter(({ type }) => type === 'input_image').length ?? 0,
    });
  }
  const latest = open.at(-1);
  return latest ? plan(textOf(latest)) : say('DONE');
}

function callOf(step: Step): { name: string; input: unknown } | undefined {
  if (step.kind === 'ask') {
    const questions = step.questions.map(({ header, question, options }) => ({ id: header, header, question, options }));
    return { name: 'request_user_input', input: { questions } };
  }
  if (step.kind !== 'run') return undefined;
  // "RUN EDIT name" adds a file with the tool's own patch command.
  const file = /^EDIT (.+)/.exec(step.command)?.[1];
  const patch = `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${file}\n+scripted\n*** End Patch\nEOF`;
  if (file) return { name: 'exec_command', input: { cmd: patch } };
  // Inside its sandbox the tool runs a command without asking.
  const input = { cmd: step.command, sandbox_permissions: 'require_escalated', justification: 'The script says so.' };
  return { name: 'exec_command', input };
}

async function answer(response: ServerResponse, step: Step): Promise<void> {
  const emit = (event: string, data: object) =>
    response.write(`event: response.${event}\ndata: ${JSON.stringify({ type: `response.${event}`, ...data })}\n\n`);
  const [id, call] = [newId('resp'), callOf(step)];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  emit('created', { response: { id } });
  if ('afterSeconds' in step) await trickle(response, step.afterSeconds, () => emit('in_progress', { response: { id } }));
  if (call) {
    const ids = { id: newId('fc'), call_id: newId('call') };
    emit('output_item.done', { item: { type: 'function_call', ...ids, name: call.name, arguments: JSON.stringify(call.input) } });
  } else {
    const { text, seconds } = step.kind === 'text' ? step : { text: 'ok', seconds: 0 };
    const item = { type: 'message', id: newId('msg'), role: 'assistant' };
    const delta = (piece: string) => emit('output_text.delta', { item_id: item.id, delta: piece });
    emit('output_item.added', { item: { ...item, content: [] } });
    await trickle(response, seconds, () => delta('. '));
    delta(text);
    emit('output_item.done', { item: { ...item, content: [{ type: 'output_text', text }] } });
  }
  emit('completed', { response: { id, usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 } } });
  response.end();
}

export function responsesDialect(): Dialect {
  const seen = new Set<string>();
  return {
    paths: /^\/codex\/v1\/responses$/,
    async handle(exchange) {
      const { request, response } = exchange;
      // Told that there is no WebSocket here, the tool uses plain requests at once.
      if (request.method !== 'POST') return sendJson(response, 426, {});
      const step = decide(exchange, exchange.body as Body, seen);
      if (step.kind !== 'fail') return answer(response, step);
      sendJson(response, step.status, { error: { type: 'api_error', message: `scripted ${step.status}` } });
    },
  };
}
