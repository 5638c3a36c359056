// What the history commands share: their filters, and what they say of the index.
import { resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';
import type { Result } from '../../../protocol/methods.js';
import type { IndexStatus } from '../../../protocol/types.js';
import type { Context, Option } from '../../command.js';

const AGO_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 };
const BAR_COLUMNS = 24;
const PROGRESS_EVERY_MS = 250;

/** A day is the local one: its start, or with `wholeDay` its end. */
const moment = (wholeDay: boolean) => (text: string) => {
  const [, amount, unit = ''] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  const [, day = '', time] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  const date = amount ? new Date(Date.now() - Number(amount) * (AGO_MS[unit] ?? 0)) : new Date(`${day}T${time ?? '00:00'}`);
  // A date such as 02-30 would roll over into March.
  if (Number.isNaN(date.getTime()) || (!amount && !new Date(`${day}T00:00Z`).toISOString().startsWith(day))) {
    throw new InvalidArgumentError('Give a date such as 2026-12-01, a time such as 2026-12-01T14:30, or an age such as 7d.');
  }
  if (wholeDay && day && !time) date.setDate(date.getDate() + 1);
  return date.toISOString();
};

export interface FilterOptions {
  tool?: string;
  cwd?: string;
  since?: string;
  until?: string;
}

export const FILTERS: Option[] = [
  ['--tool <name>', 'only this tool'],
  ['--cwd <folder>', 'only this folder and those inside it', (path: string) => resolve(path)],
  ['--since <when>', 'from this date, time or age, such as 2026-12-01 or 7d', moment(false)],
  ['--until <when>', 'up to this, and including all of a date', moment(true)],
];

export const filterOf = ({ scope: { host } }: Context, { tool, cwd, since, until }: FilterOptions) => ({
  host,
  tool,
  cwd,
  since,
  until,
});

const shareOf = ({ bytesRead, bytesTotal }: IndexStatus) => bytesRead / Math.max(1, bytesTotal);

export const unfinishedNote = (index: IndexStatus) =>
  index.complete
    ? ''
    : `The index has read ${Math.floor(100 * shareOf(index))}% so far, so some may be missing. \`signalbox history index\` waits for it.`;

export function skippedNote({ skipped: { lines, paths } }: IndexStatus): string {
  if (!lines && !paths.length) return '';
  const summary = `Skipped: ${lines} damaged or overlong lines, and ${paths.length} unreadable files or folders.`;
  return [summary, ...paths.map(({ path, why }) => `  ${path} (${why})`)].join('\n');
}

/** Waits for a complete index, with a progress bar. */
export async function completeIndex({ client, terminal, scope: { host } }: Context): Promise<Result<'history.index'>> {
  terminal.onInterrupt = 'The index goes on in the background.';
  for (;;) {
    const index = await client.call('history.index', { host, timeoutMs: PROGRESS_EVERY_MS });
    if (index.complete) return index;
    const bar = '█'.repeat(Math.floor(BAR_COLUMNS * shareOf(index))).padEnd(BAR_COLUMNS, '░');
    terminal.progress(`indexing ${bar} ${Math.round(index.bytesRead / 1e6)} of ${Math.round(index.bytesTotal / 1e6)} MB`);
  }
}
