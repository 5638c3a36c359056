// V8's settings. None is changed before the daemon has started: that voids the code caches, ours and those of Node.js.
import { setFlagsFromString } from 'node:v8';

/** The optimising compiler takes some 7 MB once it has run, and never gives them back. Only a live terminal is faster for it. */
export const useOptimiser = (on: boolean) => setFlagsFromString(on ? '--opt' : '--no-opt');

/** A burst of work would grow it to 32 MB or more, which an idle process may keep. */
export const keepYoungGenerationSmall = () => setFlagsFromString('--semi-space-growth-factor=1');
