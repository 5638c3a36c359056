// How usage is weighed and ordered, the same on one host, across hosts and in every chart.
import type { Tokens, Usage } from './types.js';

export const tokensIn = ({ input, output, cacheWrite, cacheRead }: Tokens) => input + output + cacheWrite + cacheRead;

/** Days oldest first; anything else largest first. */
export const inUsageOrder = (rows: Iterable<Usage['rows'][number]>, byDay: boolean) =>
  [...rows].sort((a, b) => (byDay ? (a.key < b.key ? -1 : 1) : tokensIn(b) - tokensIn(a)));
