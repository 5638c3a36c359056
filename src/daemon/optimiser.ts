// V8's optimising compiler takes some 7 MB once it has run, and never gives them back.
// Of all that a daemon does, only a live terminal is faster for it.
import { setFlagsFromString } from 'node:v8';

/** Not before the daemon has started: a changed flag voids V8's code caches, ours and those of Node.js. */
export const useOptimiser = (on: boolean) => setFlagsFromString(on ? '--opt' : '--no-opt');
