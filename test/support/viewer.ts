// A person at a live terminal: xterm.js's own emulator, without a page.
import xterm from '@xterm/headless';
import { expect } from 'vitest';
import { openTerminal } from '../../src/client/terminal.js';

export async function view(client, key = 'a', size = { cols: 100, rows: 30 }) {
  const screen = new xterm.Terminal({ ...size, allowProposedApi: true });
  const seen = { bytes: 0, paints: 0, closed: undefined, errors: [], answers: [] };
  let gate = Promise.resolve();
  screen.onData((answer) => seen.answers.push(answer));
  const inTurn = (work) => (gate = gate.then(work));
  const terminal = await openTerminal(client, {
    ...{ key, ...size },
    onSize({ cols, rows }) {
      seen.paints++;
      void inTurn(() => screen.resize(cols, rows));
    },
    onData(data) {
      seen.bytes += data.length;
      return inTurn(() => new Promise((resolve) => screen.write(data, resolve)));
    },
    onClose: (why) => (seen.closed = why),
    onError: (error) => seen.errors.push(error.code),
  });
  const rows = (from, count) =>
    Array.from({ length: count }, (_, n) =>
      screen.buffer.active
        .getLine(from + n)
        .translateToString()
        .trimEnd(),
    );
  const text = () => rows(screen.buffer.active.baseY, screen.rows).join('\n').trimEnd();
  return {
    ...{ ...terminal, screen, seen, text },
    scrollback: () => rows(0, screen.buffer.active.baseY),
    shows: (part) => expect.poll(text).toContain(part),
    /** Stops drawing until the result is called. */
    stall() {
      let resume: (value?: unknown) => void;
      const stalled = new Promise((resolve) => (resume = resolve));
      void inTurn(() => stalled);
      return () => resume();
    },
  };
}
