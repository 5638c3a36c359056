// The conformance suite is written once, and runs against every real agent CLI. `-t codex` narrows it to one.
import { describe } from 'vitest';
import { TOOLS } from '../../src/tools/index.js';
import { SCRIPTING } from '../../src/tools/stub/index.js';
import { withSession } from '../support/box.js';

export function forEachTool(define) {
  for (const tool of TOOLS.filter(({ conversations }) => conversations)) {
    describe(tool.name, () =>
      define({ tool, scripting: SCRIPTING[tool.name], start: (...flags) => withSession(tool.name, ...flags) }),
    );
  }
}

/** The receipt of a send to session `a`, once its turn is over. */
export const outcome = async (box, { id }) => (await box.json('wait', 'a', '--send', id)).value;
