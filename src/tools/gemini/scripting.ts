// A throwaway home in which Gemini CLI talks to the scripted model.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scripting } from '../stub/scripting.js';
import { geminiDialect } from './dialect.js';
import { LONGEST_LINE } from './typing.js';

export const geminiScripting: Scripting = {
  dialect: geminiDialect,
  models: ['gemini-2.5-pro', 'gemini-3.8-flash'],
  newConversation: '/clear',
  interruptKeys: ['Escape'],
  asksTrust: true,
  asksQuestions: true,
  enterDelayMs: 100,
  longestLine: LONGEST_LINE,
  prepare({ home, project, url }) {
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      // The echo of a repetitive prompt would count as a loop.
      model: { disableLoopDetection: true },
      privacy: { usageStatisticsEnabled: false },
    };
    mkdirSync(join(home, '.gemini'), { recursive: true });
    writeFileSync(join(home, '.gemini/settings.json'), JSON.stringify(settings));
    writeFileSync(join(home, '.gemini/trustedFolders.json'), JSON.stringify({ [project]: 'TRUST_FOLDER' }));
    return { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url };
  },
};
