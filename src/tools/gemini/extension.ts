// The extension in the tool's home, its only way to take hooks. Every Gemini loads it, so it does nothing by itself:
// it follows two variables to a launch's folder, and only where GEMINI_CLI does not mark a child of another Gemini.
import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listDir, readText, statOf } from '../files.js';
import type { Env, Launch } from '../tool.js';
import { HOOK_EVENTS, HOOK_SCRIPT } from './hooks.js';

const NAME = 'signalbox';
/** Variables with the tool's own prefix are the only ones that it never hides from a hook. */
export const DIR = 'GEMINI_CLI_SIGNALBOX_DIR';
const ROLE = 'GEMINI_CLI_SIGNALBOX_ROLE';

const MANIFEST = {
  name: NAME,
  version: '1.0.0',
  description: 'Lets Signalbox follow the sessions that it starts. It does nothing in any other, and is safe to delete.',
  contextFileName: `roles/\${${ROLE}:-none}\${GEMINI_CLI:-}.md`,
};

function hookFor(event: string): object[] {
  const command = `if [ -z "$GEMINI_CLI" ] && [ -f "$${DIR}/hook.sh" ]; then . "$${DIR}/hook.sh" "$${DIR}" ${event}; fi`;
  return [{ hooks: [{ type: 'command', name: NAME, command }] }];
}

/** Another Gemini may be reading the file, so it is replaced whole, and only if it differs. */
function publish(path: string, value: object): void {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  if (readText(path) === text) return;
  const partial = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(partial, text);
  renameSync(partial, path);
}

/** In a context file "@word" imports a file, and is replaced by an error if there is none. Inside a fence it is text. */
function literalContext(role: string): string {
  if (!/(^|\s)@[./a-z]/i.test(role)) return role;
  const fence = '`'.repeat((role.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}\n${role}\n${fence}`;
}

/** A context file must be named inside the extension. A link keeps the role's text in the launch's private folder. */
function linkRole(roles: string, dir: string, role: string): Env {
  const name = randomUUID();
  writeFileSync(join(dir, 'role.md'), literalContext(role));
  mkdirSync(roles, { recursive: true });
  symlinkSync(join(dir, 'role.md'), join(roles, `${name}.md`));
  return { [ROLE]: name };
}

/** Returns the variables that turn it on for this launch. */
export function installExtension({ configDir, dir }: Launch, role: string | null): Env {
  const home = join(configDir, 'extensions', NAME);
  const roles = join(home, 'roles');
  publish(join(home, 'gemini-extension.json'), MANIFEST);
  publish(join(home, 'hooks/hooks.json'), { hooks: Object.fromEntries(HOOK_EVENTS.map((event) => [event, hookFor(event)])) });
  for (const name of listDir(roles)) if (!statOf(join(roles, name))) rmSync(join(roles, name), { force: true });
  writeFileSync(join(dir, 'hook.sh'), HOOK_SCRIPT);
  return { [DIR]: dir, ...(role && linkRole(roles, dir, role)) };
}
