// Carries a repeatable call across a broken link: it is made again when the link returns. For a send, that asks the owner for
// the receipt of its id, and hands the prompt over only if the owner never got it.
import { setTimeout as delay } from 'node:timers/promises';
import { asSignalboxError, type SignalboxError } from '../protocol/errors.js';
import { type Method, methods } from '../protocol/methods.js';
import type { Receipt } from '../protocol/types.js';
import type { Remote } from './remote.js';

/** How long a link is waited for. The count ends a call that is itself what breaks the link. */
const RETURN = { withinMs: 20_000, everyMs: 250, times: 10 };

/**
 * A repeated send was refused, but its key may have been renamed or deleted since the first was taken.
 * So the refusal stands only if the owner has no receipt. An owner compares content before it looks for the session.
 */
async function afterRefusal(remote: Remote, id: unknown, refusal: SignalboxError, doubt: SignalboxError): Promise<Receipt> {
  const receipt = await remote.ask('chat.receipt', { id }).catch((error) => {
    throw asSignalboxError(error).code === 'receipt-not-found' ? refusal : doubt;
  });
  if (refusal.code === 'session-not-found') return receipt;
  throw doubt;
}

export async function callAcrossCuts(remote: Remote, method: Method, params: Record<string, unknown>, signal: AbortSignal) {
  const endsAt = typeof params.timeoutMs === 'number' ? Date.now() + params.timeoutMs : undefined;
  let doubt: SignalboxError | undefined;
  for (let [breaks, returnBy] = [0, 0]; ; ) {
    try {
      return await remote.ask(method, endsAt ? { ...params, timeoutMs: Math.max(1, endsAt - Date.now()) } : params, signal);
    } catch (cause) {
      const error = asSignalboxError(cause);
      if (error.code === 'link-lost') [doubt, breaks, returnBy] = [error, breaks + 1, Date.now() + RETURN.withinMs];
      if (!doubt) throw error;
      // Once a request has left, no later failure to connect may say that nothing did.
      if (error.code === 'host-not-found') throw doubt;
      if (error !== doubt && error.code !== 'host-unreachable') {
        if (method === 'chat.send') return afterRefusal(remote, params.id, error, doubt);
        throw error;
      }
      const hopeless = breaks > RETURN.times || Date.now() > Math.min(returnBy, endsAt ?? returnBy);
      if (!methods[method].repeatable || hopeless || signal.aborted) throw doubt;
      if (error !== doubt) await delay(RETURN.everyMs);
    }
  }
}
