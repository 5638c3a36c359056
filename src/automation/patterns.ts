// What an approval rule makes of a request. Pure. Whatever is not understood for certain is left to the person.
import { posix } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Rule } from '../protocol/methods/rule.js';
import type { Action } from '../tools/tool.js';

/** These stand for a wildcard, and for the gap between two words. No text that is matched holds either. */
const [ANY, GAP] = ['\x01', '\x00'];
/** Control characters, and those that hide or reorder what a person reads. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;
/** The parts of a word that sh, bash, zsh and fish all take literally. A bare `*` is a wildcard. */
const PIECE = /[\p{L}\p{M}\p{N}_@%+=:,./*-]+|'[^'\\]*'|"[^"\\$`!]*"| +/guy;
const PREFIXED = /^(edit|read|tool):(.*)$/;

/** The words of one plain command, or undefined if the text is anything more. */
function wordsOf(text: string): string[] | undefined {
  const pieces = text.match(PIECE) ?? [];
  if (UNSEEN.test(text) || pieces.join('') !== text) return undefined;
  // A first word with "=" sets a variable, and zsh expands any word that begins with one.
  if (!/^ *[^ '"=%]+( |$)/.test(text) || pieces.some((piece, n) => piece[0] === '=' && pieces[n - 1]?.[0] === ' '))
    return undefined;
  const meant = (piece: string) =>
    /^['"]/.test(piece) ? piece.slice(1, -1) : piece[0] === ' ' ? GAP : piece.replaceAll('*', ANY);
  const [start, end] = [Number(text.startsWith(' ')), text.endsWith(' ') ? -1 : undefined];
  return pieces.slice(start, end).map(meant).join('').split(GAP);
}

/** Without a regular expression, whose time would grow as a power of the number of wildcards. */
function fits(pattern: string, text: string): boolean {
  const [first = '', ...parts] = pattern.split(ANY);
  const last = parts.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : Number.POSITIVE_INFINITY;
  for (const part of parts)
    at = text.includes(part, at) ? Math.max(at, text.indexOf(part, at) + part.length) : Number.POSITIVE_INFINITY;
  return at <= text.length - last.length && text.endsWith(last);
}

const wild = (pattern: string) => pattern.replaceAll('*', ANY);

export function checkPattern(pattern: string): void {
  const [, kind, rest] = PREFIXED.exec(pattern) ?? [];
  if (kind ? rest && !UNSEEN.test(rest) : wordsOf(pattern)) return;
  const hint = `Give one plain command, such as 'npm test*', or edit:PATH, read:PATH or tool:NAME. Quote any odd character.`;
  throw new SignalboxError('invalid-params', `The pattern ${JSON.stringify(pattern)} could match no request.`, hint);
}

function fitsCommand(pattern: string, words: string[]): boolean {
  const wanted = (!PREFIXED.test(pattern) && wordsOf(pattern)?.join(GAP)) || undefined;
  // The second try lets "ls *" match "ls".
  return (
    wanted !== undefined && (fits(wanted, words.join(GAP)) || (wanted.endsWith(GAP + ANY) && fits(wanted, words.join(GAP) + GAP)))
  );
}

/** Whether a pattern's text starts at any word of a text, whatever its quotes, folder or letter case. */
function occursIn(pattern: string, text: string): boolean {
  const loose = (part: string) =>
    part
      .toLowerCase()
      .replace(/['"\\]/g, '')
      .replace(/[\s\p{Cc};&|()`{}<>=/]+/gu, ' ');
  return fits(`${ANY} ${wild(loose(pattern).trim())} ${ANY}`, ` ${loose(text)}  `);
}

const isInside = (folder: string, path: string) => !/^\.\.(\/|$)/.test(posix.relative(folder, path));
const climbs = (text: string) => /(^|[^.\w]|^-\w+)\.\.($|[^.\w])/.test(text);

interface Matcher {
  /** The request, as a person would write it. */
  text: string;
  matches(pattern: string): boolean;
  /** Whether a pattern that matches is also specific enough to allow it. */
  mayAllow(pattern: string): boolean;
}

function matcherOf(action: Action, folder: string): Matcher {
  if (action.kind === 'command') {
    const words = wordsOf(action.command);
    const plain = words?.some((word) => word.includes(ANY)) ? undefined : words;
    return {
      text: action.command,
      matches: (pattern) => plain !== undefined && fitsCommand(pattern, plain),
      mayAllow: (pattern) => isInside(folder, action.cwd ?? folder) && (pattern.includes('..') || !plain?.some(climbs)),
    };
  }
  const own = (pattern: string) => (pattern.startsWith(`${action.kind}:`) ? wild(pattern.slice(action.kind.length + 1)) : '');
  const name = action.kind === 'tool' ? action.name : action.path;
  const inside = action.kind !== 'tool' && isInside(folder, name);
  const shown = inside ? posix.relative(folder, name) : name;
  // As in a shell, no wildcard covers a hidden file: among those are git's hooks and the tool's own permissions.
  const hidden = action.kind === 'tool' ? [] : shown.split('/').filter((part) => part.startsWith('.'));
  return {
    text: `${action.kind}:${shown}`,
    matches(pattern) {
      const wanted = own(pattern).replace(/^\.\//, '');
      if (!wanted || UNSEEN.test(name)) return false;
      return action.kind === 'tool' || wanted.startsWith('/') ? fits(wanted, name) : inside && fits(wanted, shown);
    },
    mayAllow: (pattern) =>
      hidden.every((part) =>
        own(pattern)
          .split('/')
          .some((named) => named[0] === '.' && fits(named, part)),
      ),
  };
}

export interface Verdict {
  answer: 'allow' | 'deny' | 'stop';
  pattern: string;
}

/**
 * `action` has real, absolute paths; it is undefined if the whole request is not known. `shown` is the dialog's text.
 * `alias` is the action before its links were followed: it can deny or stop, and never allow.
 */
export function judge(
  rule: Omit<Rule, 'expiresAt'>,
  action: Action | undefined,
  folder: string,
  shown = '',
  alias = action,
): Verdict | undefined {
  const [matcher, byAlias] = [action, alias].map((one) => one && matcherOf(one, folder));
  const matches = (pattern: string) => matcher?.matches(pattern) || byAlias?.matches(pattern);
  const resembles = (pattern: string) =>
    matches(pattern) || [matcher, byAlias].some((one) => occursIn(pattern, one?.text ?? shown));
  const verdict = (answer: Verdict['answer'], pattern: string | undefined) =>
    pattern === undefined ? undefined : { answer, pattern };
  const stop = verdict('stop', rule.stopOn.find(resembles));
  if (stop || !matcher) return stop;
  // What only resembles a denied request, as "sudo rm x" does "rm *", is neither denied nor allowed.
  if (rule.deny.some(resembles)) return verdict('deny', rule.deny.find(matches));
  return verdict(
    'allow',
    rule.allow.find((pattern) => matcher.matches(pattern) && matcher.mayAllow(pattern)),
  );
}
