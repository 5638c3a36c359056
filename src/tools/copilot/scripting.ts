// A throwaway home in which Copilot talks to the scripted model, and its habits in doing so.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ChatHabits, chatDialect } from '../stub/chat.js';
import type { StubQuestion } from '../stub/script.js';
import type { Scripting } from '../stub/scripting.js';

const MODELS: [string, string] = ['stub-1', 'stub-2'];
/** What the tool adds to a prompt, or says by itself in the user's role. */
const NOTICES =
  /\n*<(current_datetime|tools_changed_notice|system_reminder|system_notification|reminder|tagged_files)>.*?<\/\1>\n*/gs;

function fieldOf({ question, multiSelect, options }: StubQuestion): object {
  const choice = { type: 'string', enum: options.map(({ label }) => label) };
  return { title: question, ...(multiSelect ? { type: 'array', items: choice } : choice) };
}

const habits: ChatHabits = {
  prefix: '/copilot',
  models: MODELS,
  conversationOf: () => undefined,
  promptOf: (texts) => texts.join('\n').replace(NOTICES, '') || undefined,
  callOf(step) {
    if (step.kind === 'run') return { name: 'bash', input: { command: step.command, description: 'Scripted' } };
    if (step.kind === 'write') return { name: 'create', input: { path: step.path, file_text: 'scripted' } };
    if (step.kind === 'subagent') {
      const task = { name: 'scripted', description: 'Scripted', agent_type: 'general-purpose', mode: 'background' };
      return { name: 'task', input: { ...task, prompt: step.prompt } };
    }
    if (step.kind !== 'ask') return undefined;
    const properties = Object.fromEntries(step.questions.map((question) => [question.header.toLowerCase(), fieldOf(question)]));
    return { name: 'ask_user', input: { message: step.questions[0]?.question, requestedSchema: { properties } } };
  },
};

export const copilotScripting: Scripting = {
  dialect: () => chatDialect(habits),
  models: MODELS,
  newConversation: '/new',
  // Two presses of Esc do it too, unless they arrive together.
  interruptKeys: ['C-c'],
  asksTrust: true,
  asksQuestions: true,
  enterDelayMs: 0,
  prepare({ home, project, url }) {
    const dir = join(home, '.copilot');
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, 'config.json'), JSON.stringify({ trustedFolders: [project], appTipShown: true }));
    writeFileSync(join(dir, 'settings.json'), JSON.stringify({ banner: 'never', showTipsOnStartup: false }));
    return {
      COPILOT_OFFLINE: 'true',
      COPILOT_MODEL: MODELS[0],
      COPILOT_PROVIDER_BASE_URL: `${url}${habits.prefix}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
      COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '900000',
      COPILOT_PROVIDER_MAX_OUTPUT_TOKENS: '8000',
    };
  },
};
