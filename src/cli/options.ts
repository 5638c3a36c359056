// Options that several commands share, and the parsers of their values.
import { InvalidArgumentError } from 'commander';
import type { LaunchFlags } from '../protocol/methods.js';
import type { Option } from './command.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const LONGEST_MS = 24 * 86_400_000;

/** In milliseconds. A bare number is seconds. */
export function duration(text: string): number {
  const withUnit = /[a-z]/.test(text) ? text : `${text}s`;
  // Whatever is left over matches with no amount, which makes the sum NaN.
  const parts = [...withUnit.matchAll(/(\d+(?:\.\d+)?|\.\d+) ?(ms|s|m|h|d) ?|.+/gs)];
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (ms > 0 && ms <= LONGEST_MS) return ms;
  throw new InvalidArgumentError('Give a time such as 30, 90s, 15m or 1h30m, of at most 24d.');
}

export function count(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

export const repeated = (value: string, previous: string[] = []) => [...previous, value];

function variable(text: string, previous: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (name) return { ...previous, [name]: value };
  throw new InvalidArgumentError('Give NAME=VALUE.');
}

export const TIMEOUT: Option = ['--timeout <seconds>', 'stop waiting after this long; the work goes on', duration];

export type LaunchOptions = Omit<LaunchFlags, 'args'> & { arg?: string[] };

export const LAUNCH: Option[] = [
  ['--tool <name>', "the CLI to run (default: the agent's, or the first installed)"],
  ['--model <name>', 'the model'],
  ['--role <text>', 'standing instructions'],
  ['--cwd <folder>', "the folder (default: the agent's, or this one)"],
  ['--worktree <branch>', "work in a git worktree of that folder's repository, made if need be"],
  ['--env <name=value>', 'a variable for the tool; repeatable', variable],
  ['--trust', "answer the tool's folder-trust dialog with yes"],
  ['--arg <argument>', 'an argument for the tool; repeatable', repeated],
];

export const launchFlags = ({ tool, model, role, cwd, worktree, env, trust, arg }: LaunchOptions): LaunchFlags => ({
  ...{ tool, model, role, cwd, worktree, env, trust },
  args: arg,
});
