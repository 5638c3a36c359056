// A throwaway home in which OpenCode talks to the scripted model.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ChatHabits, chatDialect } from '../stub/chat.js';
import { SUBAGENT_MARK } from '../stub/script.js';
import type { Scripting } from '../stub/scripting.js';

const habits: ChatHabits = {
  prefix: '/opencode',
  models: ['stub-1', 'stub-2'],
  // The parts after the first describe attachments. A prompt sent during a turn comes wrapped in a reminder.
  promptOf([text = '']) {
    if (text.startsWith(SUBAGENT_MARK)) return undefined;
    return /^<system-reminder>\nThe user sent the following message:\n(.*)\n\nPlease address/s.exec(text)?.[1] ?? text;
  },
  conversationOf: ({ headers }) => headers['x-session-affinity']?.toString(),
  callOf(step) {
    switch (step.kind) {
      case 'run':
        return { name: 'bash', input: { command: step.command, description: 'Scripted' } };
      case 'write':
        return { name: 'write', input: { filePath: step.path, content: 'scripted' } };
      case 'ask': {
        const questions = step.questions.map(({ multiSelect, ...question }) => ({ ...question, multiple: multiSelect }));
        return { name: 'question', input: { questions } };
      }
      case 'subagent':
        return { name: 'task', input: { description: 'Scripted', prompt: step.prompt, subagent_type: 'general' } };
      default:
        return undefined;
    }
  },
};

export const opencodeScripting: Scripting = {
  dialect: () => chatDialect(habits),
  models: ['stub/stub-1', 'stub/stub-2'],
  newConversation: '/new',
  // Esc twice, in the kitty encoding: two bare ones in one write are read as Alt-Esc.
  interruptKeys: ['Escape', '[27u', 'Escape', '[27u'],
  asksTrust: false,
  asksQuestions: true,
  enterDelayMs: 0,
  prepare({ home, url }) {
    const modalities = { input: ['text', 'image'], output: ['text'] };
    const stub = {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}${habits.prefix}/v1`, apiKey: 'dummy' },
      models: Object.fromEntries(habits.models.map((model) => [model, { modalities }])),
    };
    const config = {
      $schema: 'https://opencode.ai/config.json',
      ...{ model: 'stub/stub-1', enabled_providers: ['stub'], provider: { stub } },
      ...{ autoupdate: false, share: 'disabled', permission: { bash: 'ask', edit: 'ask' } },
    };
    mkdirSync(join(home, '.config/opencode'), { recursive: true });
    writeFileSync(join(home, '.config/opencode/opencode.json'), JSON.stringify(config));
    return { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1' };
  },
};
