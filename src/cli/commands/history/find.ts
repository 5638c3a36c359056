import { InvalidArgumentError } from 'commander';
import { LOCAL_HOST } from '../../../protocol/keys.js';
import type { HistoryPage, HistoryRow } from '../../../protocol/types.js';
import { type Command, type Option, outcome } from '../../command.js';
import { count } from '../../options.js';
import { age, printable, type Style } from '../../style.js';
import { hostNote } from '../../views.js';
import { FILTERS, type FilterOptions, filterOf, unfinishedNote } from './shared.js';

type Options = FilterOptions & { limit?: number; offset?: number };

const PAGING: Option[] = [
  ['--limit <n>', 'how many (default: 20)', count],
  ['--offset <n>', 'skip this many first', (text: string) => (text === '0' ? 0 : count(text))],
];

/** From the row as it came: making text printable moves its positions. */
function highlighted({ snippet, highlights }: HistoryRow, style: Style): string {
  const cuts = [0, ...highlights.flat(), snippet.length];
  const parts = cuts.slice(1).map((end, n) => printable(snippet.slice(cuts[n], end)));
  return parts.map((part, n) => (n % 2 ? style.yellow(style.bold(part)) : part)).join('');
}

function pageOutcome(page: HistoryPage, nothing: string) {
  const rowText = ({ title, host, tool, updatedAt, cwd, session, ref, highlights }: HistoryRow, index: number, style: Style) => {
    const facts = [host !== LOCAL_HOST && host, tool, `${age(updatedAt)} ago`, cwd, session].filter(Boolean).join(' · ');
    const snippet = highlights.length && page.rows[index] ? `\n  ${highlighted(page.rows[index], style)}` : '';
    return `${style.bold(title)}${snippet}\n  ${style.dim(facts)}\n  ${style.cyan(ref)}`;
  };
  return outcome(page, {
    text: ({ rows }, style) => rows.map((row, index) => rowText(row, index, style)).join('\n\n'),
    note: ({ rows, next, index, hostErrors }) =>
      [!rows.length && nothing, next && `\nThere are more: add --offset ${next}.`, unfinishedNote(index), hostNote(hostErrors)]
        .filter(Boolean)
        .join('\n'),
  });
}

export const historyLs: Command<[], Options> = {
  usage: 'history ls',
  summary: 'List the stored conversations of every tool, newest first',
  options: [...FILTERS, ...PAGING],
  examples: ['history ls', 'history ls --cwd . --since 7d'],
  async run(context, _args, { limit, offset, ...filter }) {
    context.terminal.progress('reading…');
    return pageOutcome(
      await context.client.call('history.list', { ...filterOf(context, filter), limit, offset }),
      'No conversations.',
    );
  },
};

function order(text: string): string {
  if (text === 'best' || text === 'newest') return text;
  throw new InvalidArgumentError('Give best or newest.');
}

export const historySearch: Command<[string[]], Options & { order?: 'best' | 'newest' }> = {
  usage: 'history search <query...>',
  summary: 'Find the conversations that hold every word and "quoted phrase"',
  options: [['--order <best|newest>', 'which come first (default: best)', order], ...FILTERS, ...PAGING],
  examples: ['history search flaky login', `history search '"connection reset" retr*' --order newest`],
  async run(context, [words], { limit, offset, order, ...filter }) {
    context.terminal.progress('searching…');
    const query = { ...filterOf(context, filter), query: words.join(' '), order, limit, offset };
    return pageOutcome(await context.client.call('history.search', query), 'Nothing matches.');
  },
};
