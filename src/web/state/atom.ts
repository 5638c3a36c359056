import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that components can follow. */
export class Atom<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    if (value === this.current) return;
    this.current = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Returns the way to stop. */
  listen(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function useAtom<T>(atom: Atom<T>): T {
  const [, show] = useState(() => atom.value);
  useLayoutEffect(() => {
    show(() => atom.value);
    return atom.listen((value) => show(() => value));
  }, [atom]);
  return atom.value;
}
