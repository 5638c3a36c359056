// Everything known about each CLI lives in this folder. No other names a tool, or branches on one.
import { dirname } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import { closest } from '../protocol/text.js';
import { findExecutable } from '../terminal/executable.js';
import type { Archive } from './archive.js';
import { claude } from './claude/index.js';
import { codex } from './codex/index.js';
import { copilot } from './copilot/index.js';
import { storesIn } from './erase.js';
import { realFolder, statOf } from './files.js';
import { gemini } from './gemini/index.js';
import { opencode } from './opencode/index.js';
import { shell } from './shell/index.js';
import type { Env, Place, Tool } from './tool.js';

/** In the order of preference for an agent that names none. */
export const TOOLS: readonly Tool[] = [claude, codex, gemini, opencode, copilot, shell];

export function toolNamed(name: string): Tool {
  const tool = TOOLS.find((candidate) => candidate.name === name);
  if (tool) return tool;
  const names = TOOLS.map((candidate) => candidate.name);
  const meant = closest(name, names);
  const hint = meant ? `Did you mean ${meant}?` : `The tools are ${names.join(', ')}.`;
  throw new SignalboxError('tool-not-found', `There is no tool "${name}".`, hint);
}

export const pathOf = (tool: Tool, env: Env) => findExecutable(tool.executable(env), env.PATH);

export const installHint = ({ release }: Tool) =>
  release ? `Install it with \`npm install -g ${release.package}\`.` : 'Set SHELL to an installed shell.';

/** The first agent CLI that is installed. Never the shell: it would run a prompt as a command. */
export const defaultTool = (env: Env) => TOOLS.find((tool) => tool.conversations && pathOf(tool, env));

export function archiveOf(name: string): Archive {
  const archive = toolNamed(name).conversations?.archive;
  if (archive) return archive;
  throw new SignalboxError('unsupported', `${name} keeps no conversations.`);
}

/** Where a session's conversations are: its config folder, and any file that its environment names. */
export const storesOf = ({ tool, place }: { tool: Tool; place: Place }) =>
  tool.conversations ? storesIn(tool.conversations.archive, place).map(realFolder) : [];

const isFileIn = (path: string, folder: string) => dirname(path) === folder && statOf(path)?.isFile();

/** One database can be known both by its own name and by its folder's. */
export const usesStore = (session: { tool: Tool; place: Place }, store: string) =>
  storesOf(session).some((own) => own === store || isFileIn(own, store) || isFileIn(store, own));

/** An environment in which a tool uses this config folder. Naming its default one outright can move its other files. */
export function envForStore(tool: Tool, configDir: string, env: Env): Env {
  const archive = archiveOf(tool.name);
  const moving = archive.envFor(configDir);
  const storeIn = (candidate: Env) => realFolder(archive.fileIn?.(candidate) ?? tool.configDir(candidate) ?? '');
  const plain = Object.fromEntries(Object.entries(env).filter(([name]) => !(name in moving)));
  return (
    [env, plain].find((candidate) => storeIn(candidate) === realFolder(configDir)) ?? {
      ...env,
      ...moving,
    }
  );
}
