// A throwaway home in which Claude Code talks to the scripted model.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scripting } from '../stub/scripting.js';
import { anthropicDialect } from './dialect.js';

const KEY = 'dummy';

export const claudeScripting: Scripting = {
  dialect: anthropicDialect,
  models: ['sonnet', 'haiku'],
  newConversation: '/clear',
  interruptKeys: ['Escape'],
  asksTrust: true,
  asksQuestions: true,
  enterDelayMs: 0,
  prepare({ home, project, url }) {
    const state = {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      hasResetAutoModeOptInForDefaultOffer: true,
      customApiKeyResponses: { approved: [KEY], rejected: [] },
      projects: { [project]: { hasTrustDialogAccepted: true } },
    };
    mkdirSync(join(home, '.claude'), { recursive: true });
    writeFileSync(join(home, '.claude.json'), JSON.stringify(state));
    // In its own default mode the tool asks a model, and shows no permission dialog.
    writeFileSync(join(home, '.claude/settings.json'), JSON.stringify({ permissions: { defaultMode: 'default' } }));
    return {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
      DISABLE_AUTOUPDATER: '1',
    };
  },
};
