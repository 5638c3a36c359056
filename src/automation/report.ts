// What a relay tells its target. Pure.
import { endingOf, lastReply } from '../protocol/receipts.js';
import type { Receipt } from '../protocol/types.js';
import { Excerpt, plainText } from './plain.js';

/** At three bytes a unit, this still fits the limit of a prompt. */
const REPLY = { head: 200_000, tail: 100_000 };

function failureOf({ state, reason, turn }: Receipt): string | undefined {
  if (state === 'not-sent') return `The prompt was not sent (${reason}).`;
  if (state === 'indeterminate') return `The prompt may not have arrived (${reason}).`;
  if (turn?.state === 'completed') return undefined;
  return `The turn ${turn?.state === 'failed' ? 'failed' : `was ${turn?.state}`}.${turn?.error ? ` ${turn.error}` : ''}`;
}

function verdictOf({ verification, turn }: Receipt): string | undefined {
  if (!verification || turn?.state !== 'completed') return undefined;
  const { command, state, runs } = verification;
  const run = runs.at(-1);
  const why = state === 'failed' && run ? ` It ${endingOf(run)}:\n${run.output}` : '';
  return `Verification by \`${command}\`: ${state}.${why}`;
}

/** For a receipt that is over. The first line is always ours. */
export function reportOf(receipt: Receipt, source: string): string {
  const failure = failureOf(receipt);
  const body = [failure, lastReply(receipt) || (!failure && '(The reply is empty.)'), verdictOf(receipt)].filter(Boolean);
  const mark = plainText(`[Signalbox relay] ${failure ? 'Failure' : 'Reply'} from ${source} (send ${receipt.id}):`);
  return `${mark}\n\n${new Excerpt(REPLY).add(body.join('\n\n')).text}`;
}
