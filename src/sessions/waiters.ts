export interface Deadline {
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** Callers who wait for a condition, tested whenever its owner says that something changed. */
export class Waiters {
  private readonly checks = new Set<() => void>();

  /** The test's first truthy value; undefined if the time runs out or the caller goes. It rejects if the test throws. */
  until<T>(test: () => T | false | null | undefined, { timeoutMs, signal }: Deadline = {}): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const finish = (settle: () => void) => {
        this.checks.delete(check);
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        settle();
      };
      const giveUp = () => finish(() => resolve(undefined));
      const check = () => {
        try {
          const value = test();
          if (value) finish(() => resolve(value));
        } catch (error) {
          finish(() => reject(error));
        }
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
      signal?.addEventListener('abort', giveUp);
      this.checks.add(check);
      check();
      if (signal?.aborted) giveUp();
    });
  }

  wake(): void {
    for (const check of this.checks) check();
  }
}
