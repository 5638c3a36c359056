import { readlinkSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { SignalboxError } from '../../../protocol/errors.js';
import { LOCAL_HOST } from '../../../protocol/keys.js';
import { tokensIn } from '../../../protocol/spend.js';
import type { Spend, Usage } from '../../../protocol/types.js';
import { type Command, outcome } from '../../command.js';
import { clip, type Style, table } from '../../style.js';
import { hostNote } from '../../views.js';
import { completeIndex, FILTERS, type FilterOptions, filterOf, unfinishedNote } from './shared.js';

const GROUPINGS = ['day', 'tool', 'model', 'project', 'session'] as const;
const BAR_COLUMNS = 20;

function grouping(text: string): string {
  if (GROUPINGS.some((name) => name === text)) return text;
  throw new InvalidArgumentError(`Give one of ${GROUPINGS.join(', ')}.`);
}

function short(count: number): string {
  const [size, unit] = (
    [
      [1e9, 'G'],
      [1e6, 'M'],
      [1e3, 'k'],
    ] as const
  ).find(([least]) => count >= least) ?? [1, ''];
  return unit ? `${(count / size).toFixed(1)}${unit}` : String(count);
}

const tokensOf = ({ input, output, cacheWrite, cacheRead }: Spend) => [input, output, cacheWrite, cacheRead];
const costOf = ({ costUsd, knownCostUsd }: Spend) =>
  costUsd !== null ? `$${costUsd.toFixed(2)}` : knownCostUsd ? `>$${knownCostUsd.toFixed(2)}` : 'unknown';

function chart({ rows, totals }: Usage, by: string, style: Style): string {
  const most = rows.reduce((largest, row) => Math.max(largest, tokensIn(row)), 1);
  const figures = (spend: Spend) => [...tokensOf(spend).map(short), costOf(spend)].map((figure) => figure.padStart(9));
  return table([
    [by.toUpperCase(), ...['INPUT', 'OUTPUT', 'CACHE W', 'CACHE R', 'COST'].map((head) => head.padStart(9)), 'TOKENS'].map(
      style.dim,
    ),
    ...rows.map((row) => [
      row.title === undefined ? row.key || '(unknown)' : `${row.key} ${clip(row.title, 30)}`,
      ...figures(row),
      style.cyan('█'.repeat(Math.round((BAR_COLUMNS * tokensIn(row)) / most)) || '▏'),
    ]),
    ['total', ...figures(totals)].map(style.bold),
  ]);
}

/** The zone as the system names it. Asking `Intl` would be a fifth of the command's time. */
function namedZone(): string | undefined {
  try {
    return /(?:^:?|zoneinfo\/)([A-Z][\w+\-/]*)$/.exec(process.env.TZ ?? readlinkSync('/etc/localtime'))?.[1];
  } catch {
    return undefined;
  }
}

export const historyUsage: Command<[], FilterOptions & { by?: (typeof GROUPINGS)[number] }> = {
  usage: 'history usage',
  summary: 'Sum tokens and cost, counting each model call once',
  options: [[`--by <${GROUPINGS.join('|')}>`, 'default: day', grouping], ...FILTERS],
  examples: ['history usage --since 30d', 'history usage --by model'],
  async run(context, _args, { by = 'day', ...filter }) {
    const askIn = (timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone) =>
      context.client.call('history.usage', { ...filterOf(context, filter), by, timeZone });
    // The system may know a zone by a name that the daemon does not.
    const ask = () =>
      askIn(namedZone()).catch((error) =>
        error instanceof SignalboxError && error.code === 'invalid-params' ? askIn() : Promise.reject(error),
      );
    const first = await ask();
    // A part of a sum would mislead, so this host or the named one is waited for. No other may hold it up.
    const one = { ...context, scope: { ...context.scope, host: context.scope.host ?? LOCAL_HOST } };
    return outcome(first.index.complete ? first : await completeIndex(one).then(ask), {
      text: (usage, style) => (usage.rows.length ? chart(usage, by, style) : ''),
      note({ rows, unpricedModels, pricesAsOf, index, hostErrors }) {
        const unpriced = unpricedModels.length
          ? ` There is none for ${unpricedModels.join(', ')}: add it under [prices] in config.toml.`
          : '';
        const prices = rows.length ? `List prices as of ${pricesAsOf}.${unpriced}` : 'No usage is recorded.';
        return [prices, unfinishedNote(index), hostNote(hostErrors)].filter(Boolean).join('\n');
      },
    });
  },
};
