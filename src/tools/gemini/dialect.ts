// The Gemini API for the scripted model, as much of it as Gemini CLI needs.
import type { ServerResponse } from 'node:http';
import { plan, roleIn, type Step, say } from '../stub/script.js';
import { type Dialect, type Exchange, sendJson, trickle } from '../stub/server.js';

interface Part {
  text?: string;
  inlineData?: { mimeType?: string };
  functionResponse?: { response?: unknown };
}
interface Content {
  role: string;
  parts: Part[];
}
interface Body {
  contents: Content[];
  systemInstruction?: { parts?: Part[] };
  tools?: { functionDeclarations?: unknown[] }[];
  generationConfig?: { responseMimeType?: string };
}

/** Text that the CLI, not the person, adds to a user turn. */
const INJECTED = /^\s*<(session_context|hook_context)>/;
const REFERENCED_FILES = /^\s*--- Content from referenced files/;
const END_OF_FILES = /^\s*--- End of content/;
/** One answer that satisfies both the model router and the check of who speaks next. */
const VERDICT = JSON.stringify({ complexity_reasoning: 'scripted', complexity_score: 1, next_speaker: 'user' });

/** The prompts in a turn. One that was never answered shares its turn with the next. */
function promptsOf({ role, parts }: Content): string[] {
  let inFiles = false;
  return parts.flatMap(({ text }) => {
    if (role !== 'user' || !text) return [];
    const skipped = inFiles || REFERENCED_FILES.test(text);
    inFiles = skipped && !END_OF_FILES.test(text);
    return skipped || INJECTED.test(text) ? [] : [text];
  });
}

/** Records what is new in a request, and returns the step that answers it. */
function decide({ request, recordPrompt, recordResult }: Exchange, body: Body): Step {
  if (!body.tools?.some((tool) => tool.functionDeclarations?.length))
    return say(body.generationConfig?.responseMimeType === 'application/json' ? VERDICT : 'Scripted title');

  const last = body.contents.at(-1) ?? { role: 'user', parts: [] };
  for (const { functionResponse } of last.parts) if (functionResponse) recordResult(JSON.stringify(functionResponse.response));
  const prompt = promptsOf(last).at(-1);
  if (prompt === undefined) return say('DONE');

  const instructions = [...(body.systemInstruction?.parts ?? []), ...body.contents.flatMap(({ parts }) => parts)];
  const context = instructions.flatMap(({ text = '' }, index) =>
    index < (body.systemInstruction?.parts?.length ?? 0) || INJECTED.test(text) ? text : [],
  );
  recordPrompt({
    prompt,
    history: body.contents.flatMap(promptsOf).slice(0, -1),
    model: /models\/([^:]+):/.exec(request.url ?? '')?.[1],
    role: roleIn(context.join('\n')),
    images: last.parts.filter(({ inlineData }) => inlineData?.mimeType?.startsWith('image/')).length,
  });
  return plan(prompt);
}

function partOf(step: Step): object {
  if (step.kind === 'run') return { functionCall: { name: 'run_shell_command', args: { command: step.command } } };
  if (step.kind === 'write') return { functionCall: { name: 'write_file', args: { file_path: step.path, content: 'scripted' } } };
  if (step.kind === 'call') return { functionCall: { name: step.name, args: step.input } };
  if (step.kind !== 'ask') return { text: step.kind === 'text' ? step.text : 'ok' };
  return {
    functionCall: { name: 'ask_user', args: { questions: step.questions.map((asked) => ({ ...asked, type: 'choice' })) } },
  };
}

const chunkOf = (part: object, finishReason?: string) => ({
  candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason }],
  usageMetadata: finishReason && { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 },
});

async function stream(response: ServerResponse, step: Step): Promise<void> {
  const emit = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  if ('afterSeconds' in step) await trickle(response, step.afterSeconds, () => undefined);
  // Numbered, since the CLI ends a reply that repeats itself.
  if ('seconds' in step) await trickle(response, step.seconds, (n) => emit(chunkOf({ text: `${n} ` })));
  emit(chunkOf(partOf(step), 'STOP'));
  response.end();
}

export function geminiDialect(): Dialect {
  return {
    paths: /\/models\/[^/]+:\w+$/,
    async handle(exchange) {
      const { request, response } = exchange;
      if (request.url?.includes(':countTokens')) return sendJson(response, 200, { totalTokens: 100 });
      const step = decide(exchange, exchange.body as Body);
      if (step.kind === 'fail')
        return sendJson(response, step.status, { error: { code: step.status, message: `scripted ${step.status}` } });
      if (request.url?.includes(':streamGenerateContent')) return stream(response, step);
      sendJson(response, 200, chunkOf(partOf(step), 'STOP'));
    },
  };
}
