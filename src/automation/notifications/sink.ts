// Somewhere that notices go.
import { systemCode } from '../../protocol/errors.js';
import type { Notice } from '../../protocol/methods/push.js';

/** `why` is logged, so it holds neither the notice nor the URL, which is often the secret. */
export interface Failure {
  why: string;
  retry: boolean;
  status?: number;
  /** The pause that the receiver asked for. */
  afterMs?: number;
}

export interface Sink {
  /** Stable across restarts, and safe to print. */
  name: string;
  kinds: readonly Notice['kind'][];
  send(notice: Notice, signal: AbortSignal): Promise<Failure | undefined>;
}

export interface Post {
  headers: Record<string, string>;
  body: string | Buffer;
}

/** A redirect is not followed: the notice and its credentials are for this URL alone. */
export async function post(url: string, request: Post, signal: AbortSignal): Promise<Failure | undefined> {
  try {
    const { ok, status, headers, body } = await fetch(url, { ...request, method: 'POST', redirect: 'manual', signal });
    body?.cancel().catch(() => undefined);
    if (ok) return undefined;
    const retry = status >= 500 || status === 408 || status === 429;
    return { why: `it answered ${status}`, status, retry, afterMs: 1000 * Number(headers.get('retry-after')) || 0 };
  } catch (error) {
    const why = signal.aborted
      ? 'it did not answer in time'
      : `it cannot be reached (${systemCode((error as Error).cause) ?? 'no code'})`;
    return { why, retry: true };
  }
}
