// What several commands share of automation: the flags of verification, lists that span hosts, and how times, rules and verdicts are shown.
import { InvalidArgumentError } from 'commander';
import { SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST, type Target } from '../protocol/keys.js';
import { endingOf } from '../protocol/receipts.js';
import { shellWord } from '../protocol/text.js';
import type { Rule, Verification } from '../protocol/types.js';
import type { Context, Option } from './command.js';
import { duration } from './options.js';
import { indent, printable, type Style } from './style.js';

const OUTPUT_LINES = 20;

function retries(text: string): number {
  if (/^(1?\d|20)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 0 to 20.');
}

export const VERIFY: Option[] = [
  ['--verify <command>', "run this in the session's folder when the turn ends; exit 8 if it fails"],
  ['--retries <n>', "send a failure's output back to the agent up to n times (default: 0)", retries],
  ['--verify-timeout <time>', 'kill that command after this long (default: 30m)', duration],
];

export interface VerifyOptions {
  verify?: string;
  retries?: number;
  verifyTimeout?: number;
}

export function verifyOf({ verify: command, retries, verifyTimeout: timeoutMs }: VerifyOptions) {
  if (command?.trim()) return { command, retries, timeoutMs };
  if ((command ?? retries ?? timeoutMs) === undefined) return undefined;
  throw new SignalboxError('usage', 'There is no command to verify with.', 'Give one, as in --verify "npm test".');
}

/** One session's rows, or those of every host that `--host` leaves, in order. A host that fails is named, and left out. */
export async function gather<Row>(
  { client, scope, target, terminal }: Context,
  key: string | undefined,
  list: (where: Context['scope'] | Target) => Promise<Row[]>,
  orderOf: (row: Row) => string,
): Promise<Row[]> {
  if (key !== undefined) return list(target(key));
  if (scope.host !== undefined) return list(scope);
  const others = (await client.call('hosts.list')).map(({ name, error }) =>
    (error ? Promise.reject(error) : list({ ...scope, host: name })).catch(({ message }) => {
      terminal.say(printable(`${name}: ${message}`));
      return [];
    }),
  );
  const rows = await Promise.all([list({ ...scope, host: LOCAL_HOST }), ...others]);
  return rows.flat().sort((a, b) => orderOf(a).localeCompare(orderOf(b)));
}

/** In its two largest units, such as `1h 30m`. */
function timeUntil(time: string): string {
  const seconds = Math.max(0, Math.round((Date.parse(time) - Date.now()) / 1000));
  const parts = Object.entries({ d: seconds / 86_400, h: (seconds / 3600) % 24, m: (seconds / 60) % 60, s: seconds % 60 });
  const largest = parts.findIndex(([, amount]) => amount >= 1);
  const shown = parts.slice(largest, largest + 2).filter(([, amount]) => amount >= 1);
  return shown.map(([unit, amount]) => `${Math.floor(amount)}${unit}`).join(' ') || '0s';
}

export const when = (time: string, timeZone?: string) =>
  `${new Date(time).toLocaleString('sv', { timeZone })}${timeZone ? ` ${timeZone}` : ''} (in ${timeUntil(time)})`;

export const autoBadge = ({ expiresAt }: Rule, style: Style) => style.yellow(`auto-approval on for ${timeUntil(expiresAt)}`);

export function ruleText({ allow, deny, stopOn, expiresAt }: Rule, style: Style): string {
  const lists = Object.entries({ allows: allow, denies: deny, 'stops on': stopOn }).filter(([, patterns]) => patterns.length);
  const parts = lists.map(([verb, patterns]) => `${verb} ${patterns.map(shellWord).join(' ')}`);
  return [`${style.yellow('on')} until ${when(expiresAt)}`, ...parts].join('; ');
}

export function verificationText({ command, state, runs, detail }: Verification, style: Style): string {
  const last = runs.at(-1);
  const colour = state === 'passed' ? 'green' : state === 'failed' ? 'red' : 'yellow';
  const head = `verification ${style[colour](state)}${runs.length > 1 ? ` after ${runs.length} runs` : ''}: ${command}`;
  if (state !== 'failed' || !last) return [head, detail].filter(Boolean).join('\n');
  return [`${head} ${endingOf(last)}`, indent(last.output.split('\n').slice(-OUTPUT_LINES).join('\n')), detail]
    .filter(Boolean)
    .join('\n');
}
