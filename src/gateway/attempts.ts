// Counts failed attempts by where they come from.
import { SignalboxError } from '../protocol/errors.js';

const LIMIT = { failures: 10, perMs: 60_000, sources: 10_000 };

export class Attempts {
  private failures = new Map<string, number>();
  private since = 0;

  private count(from: string): number {
    if (Math.abs(Date.now() - this.since) >= LIMIT.perMs) [this.failures, this.since] = [new Map(), Date.now()];
    return this.failures.get(from) ?? (this.failures.size < LIMIT.sources ? 0 : LIMIT.failures);
  }

  /** Throws while this source has to wait. */
  check(from: string): void {
    if (this.count(from) < LIMIT.failures) return;
    throw new SignalboxError('rate-limited', 'There have been too many failed attempts.', 'Try again in a minute.');
  }

  /** Counts a failure, and throws it. */
  fail(from: string, error: SignalboxError): never {
    this.check(from);
    this.failures.set(from, this.count(from) + 1);
    throw error;
  }
}
