/** Gives one holder at a time, first come first served, the right to write to a pane. Grants are numbered from 1. */
export class InputLock {
  grants = 0;
  private last: Promise<unknown> = Promise.resolve();

  hold<T>(work: (grant: number) => Promise<T>): Promise<T> {
    const held = this.last.then(() => work(++this.grants));
    this.last = held.catch(() => undefined);
    return held;
  }
}
