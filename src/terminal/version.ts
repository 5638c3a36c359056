import { execFileSync } from 'node:child_process';
import { SignalboxError } from '../protocol/errors.js';
import { findTmux } from './tmux.js';

/** Throws if tmux is missing or too old. */
export function tmuxVersion(path: string | undefined): string {
  const version = execFileSync(findTmux(path), ['-V'], { encoding: 'utf8', env: {} }).trim();
  const [major = 3, minor = 2] = /(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
  if (major * 100 + minor >= 302) return version;
  throw new SignalboxError('tmux-failed', `${version} is too old.`, 'Install tmux 3.2 or later.');
}

/** For a version that works, with a fault that we cannot get round. */
export function faultOf(version: string): { detail: string; hint: string } | undefined {
  if (!/ 3\.2\D*$/.test(version)) return undefined;
  const detail = `${version} can crash when a tool exits just after printing, which ends the tool of every session.`;
  return { detail, hint: 'Install tmux 3.3 or later.' };
}
