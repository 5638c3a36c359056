// The OpenAI Chat Completions API for the scripted model. Tools that speak it say how they differ.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { plan, roleIn, type Step, say } from './script.js';
import { type Dialect, type Exchange, sendJson, trickle } from './server.js';

export interface ChatMessage {
  role: string;
  content?: string | { type: string; text?: string }[] | null;
}

interface Body {
  model: string;
  stream?: boolean;
  messages: ChatMessage[];
  tools?: { function?: { name?: string } }[];
}

export interface ChatHabits {
  /** The start of its URLs, which tells its requests from another tool's. */
  prefix: string;
  models: string[];
  /** What the person wrote in a user message; undefined for one that the tool made itself. */
  promptOf(texts: string[]): string | undefined;
  conversationOf(request: IncomingMessage): string | undefined;
  /** The call of the tool's own that carries out a step. */
  callOf(step: Step): { name: string; input: unknown } | undefined;
}

const partsOf = ({ content }: ChatMessage) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textsOf = (message: ChatMessage) => partsOf(message).flatMap((part) => part.text ?? []);

/** Records what is new in a request, and returns the step that answers it. */
function decide(exchange: Exchange, body: Body, habits: ChatHabits, seen: Set<string>): Step {
  // Side requests, such as for a title, come without tools.
  if (!body.tools?.length) return say('Scripted title');
  const conversation = habits.conversationOf(exchange.request);
  const lastReply = body.messages.findLastIndex(({ role }) => role === 'assistant');
  const system = body.messages.filter(({ role }) => role === 'system' || role === 'developer').flatMap(textsOf);
  const prompts = body.messages.flatMap((message, index) => {
    if (message.role === 'tool' && index > lastReply) exchange.recordResult(textsOf(message).join('\n'));
    const prompt = message.role === 'user' ? habits.promptOf(textsOf(message)) : undefined;
    return prompt === undefined ? [] : [{ prompt, index }];
  });
  const latest = prompts.at(-1);
  if (!latest || latest.index < lastReply) return say('DONE');

  const step = plan(latest.prompt);
  prompts.forEach(({ prompt, index }, n) => {
    // Unanswered prompts are sent again. A repeat of the newest is a second delivery, unless it retries our own failure.
    const place = JSON.stringify([conversation, n, prompt]);
    if (index < lastReply || (seen.has(place) && (index !== latest.index || step.kind === 'fail'))) return;
    seen.add(place);
    const images = body.messages
      .slice(index)
      .flatMap(partsOf)
      .filter(({ type }) => type === 'image_url').length;
    const history = prompts.slice(0, n).map((earlier) => earlier.prompt);
    exchange.recordPrompt({ prompt, history, conversation, model: body.model, role: roleIn(system.join('\n')), images });
  });
  return step;
}

async function answer(response: ServerResponse, { model, stream }: Body, step: Step, habits: ChatHabits): Promise<void> {
  const call = habits.callOf(step);
  const id = `call_${randomUUID().replaceAll('-', '')}`;
  const message = call
    ? { tool_calls: [{ index: 0, id, type: 'function', function: { name: call.name, arguments: JSON.stringify(call.input) } }] }
    : { content: step.kind === 'text' ? step.text : 'ok' };
  const finish_reason = call ? 'tool_calls' : 'stop';
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  const head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model };
  if (!stream) {
    const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }];
    return sendJson(response, 200, { ...head, object: 'chat.completion', choices, usage });
  }
  const emit = (choice: object, rest?: object) => {
    const chunk = { ...head, object: 'chat.completion.chunk', choices: [{ index: 0, finish_reason: null, ...choice }], ...rest };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  emit({ delta: { role: 'assistant' } });
  if ('afterSeconds' in step) await trickle(response, step.afterSeconds, () => emit({ delta: {} }));
  if ('seconds' in step) await trickle(response, step.seconds, () => emit({ delta: { content: '. ' } }));
  emit({ delta: message });
  emit({ delta: {}, finish_reason }, { usage });
  response.end('data: [DONE]\n\n');
}

export function chatDialect(habits: ChatHabits): Dialect {
  const seen = new Set<string>();
  return {
    paths: new RegExp(`^${habits.prefix}/`),
    async handle(exchange) {
      const { request, response } = exchange;
      if (request.method === 'GET') {
        return sendJson(response, 200, { object: 'list', data: habits.models.map((id) => ({ id, object: 'model' })) });
      }
      const body = exchange.body as Body;
      const step = decide(exchange, body, habits, seen);
      if (step.kind !== 'fail') return answer(response, body, step, habits);
      sendJson(response, step.status, { error: { type: 'api_error', message: `scripted ${step.status}` } });
    },
  };
}
