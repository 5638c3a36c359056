// Automation acts on sessions with nobody present. All of it goes through `delivery` and `sessions`, as any caller does.
import type { Delivery } from '../delivery/delivery.js';
import type { Sessions } from '../sessions/sessions.js';
import type { Store } from '../store/store.js';

export interface AutomationContext {
  store: Store;
  sessions: Sessions;
  delivery: Delivery;
  onError(error: unknown): void;
}

/** A timer counts only the time that the machine is awake, and misses a change of the clock. So none is longer than this. */
const CLOCK_CHECK_MS = 15_000;
/** After a failure of our own, such as a full disk. */
export const RETRY_MS = 1000;

/** Wakes at a time by the clock, or earlier: whoever wakes must read the clock. */
export const wakeBy = (time: number, wake: () => void) =>
  setTimeout(wake, Math.max(0, Math.min(time - Date.now(), CLOCK_CHECK_MS))).unref();
