// Everything known about each CLI lives in this folder. No other names a tool, or branches on one.
import { SignalboxError } from '../protocol/errors.js';
import { closest } from '../protocol/text.js';
import { findExecutable } from '../terminal/executable.js';
import { claude } from './claude/index.js';
import { shell } from './shell/index.js';
import type { Env, Tool } from './tool.js';

/** In the order of preference for an agent that names none. */
export const TOOLS: readonly Tool[] = [claude, shell];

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
