// A throwaway home in which Codex talks to the scripted model.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scripting } from '../stub/scripting.js';
import { responsesDialect } from './dialect.js';

export const codexScripting: Scripting = {
  dialect: responsesDialect,
  models: ['scripted-one', 'scripted-two'],
  newConversation: '/new',
  interruptKeys: ['Escape'],
  asksTrust: true,
  asksQuestions: true,
  enterDelayMs: 0,
  prepare({ home, project, url }) {
    const config = [
      'model = "scripted"',
      'model_provider = "scripted"',
      'check_for_update_on_startup = false',
      'analytics.enabled = false',
      // Otherwise the model may ask questions only in plan mode.
      'features.default_mode_request_user_input = true',
      'suppress_unstable_features_warning = true',
      '[model_providers.scripted]',
      'name = "scripted"',
      `base_url = "${url}/codex/v1"`,
      'wire_api = "responses"',
      'experimental_bearer_token = "dummy"',
      `[projects.${JSON.stringify(project)}]`,
      'trust_level = "trusted"',
    ];
    mkdirSync(join(home, '.codex'), { recursive: true });
    writeFileSync(join(home, '.codex/config.toml'), `${config.join('\n')}\n`);
    return {};
  },
};
