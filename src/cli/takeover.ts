// For a command that takes over the person's terminal.

/** Ctrl-C is not among them: the program ends by `process.exit` then. */
const SIGNALS = { SIGHUP: 1, SIGQUIT: 3, SIGTERM: 15 };

/** Runs `restore` once: when the result is called, or when the process ends before that. */
export function restoreOnExit(restore: () => void): () => void {
  const exit = (signal: keyof typeof SIGNALS) => process.exit(128 + SIGNALS[signal]);
  const now = () => {
    process.off('exit', now);
    for (const signal of Object.keys(SIGNALS)) process.off(signal, exit);
    restore();
  };
  process.on('exit', now);
  for (const signal of Object.keys(SIGNALS)) process.on(signal, exit);
  return now;
}
