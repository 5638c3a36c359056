// Shows a live terminal on the person's own, for a session whose tmux is on another host.
import type { Client } from '../client/client.js';
import { type LiveTerminal, openTerminal, type TerminalEnd, type TerminalSize } from '../client/terminal.js';
import { drawingOf } from '../protocol/drawing.js';
import { SignalboxError } from '../protocol/errors.js';
import { fitted, PLAIN_MODES } from '../protocol/paint.js';
import { readKeyboard } from './keyboard.js';
import { clip, printable } from './style.js';
import { restoreOnExit } from './takeover.js';

const MARK_PASTES = '\x1b[?2004h';

/** A terminal that is smaller than the pane cannot take its bytes. It gets the last rows as text, cut to fit. */
function cropped(lines: string[], pane: TerminalSize, { cols, rows }: TerminalSize): string {
  const note = clip(`Enlarge to ${pane.cols}x${pane.rows} to see it all. Ctrl-b d detaches`, cols);
  const shown = printable(lines).slice(-Math.max(1, rows - 1));
  return `${PLAIN_MODES}${MARK_PASTES}\x1b[?7l\x1b[H\x1b[J\x1b[7m${note}\x1b[m\r\n${shown.join('\r\n')}`;
}

function failureOf(why: TerminalEnd, address: string): SignalboxError | undefined {
  if (why === 'stopped' || why === 'deleted') return undefined;
  if (why === 'failed') return new SignalboxError('tmux-failed', `The terminal of ${address} failed.`, 'Run `signalbox doctor`.');
  return new SignalboxError('link-lost', `The link to ${address} broke.`, 'The session runs on: attach again.');
}

/** Returns when the person detaches or the session ends. */
export async function mirror(client: Client, address: string): Promise<void> {
  const { stdin, stderr: display } = process;
  const own = () => ({ cols: display.columns || 80, rows: display.rows || 24 });
  const rest = { drawing: '', keys: '' };
  let pane: TerminalSize | undefined;
  let terminal: LiveTerminal | undefined;
  let restore: (() => void) | undefined;
  let finish: (error?: unknown) => void = () => undefined;
  const finished = new Promise((resolve) => {
    finish = resolve;
  });

  const peeks = { wanted: 0, shown: 0 };
  async function crop(size: TerminalSize): Promise<void> {
    if (peeks.wanted++ > peeks.shown) return;
    while (peeks.shown < peeks.wanted) {
      const { wanted } = peeks;
      const { lines } = await client.call('terminal.peek', { key: address });
      if (restore && !fits(size)) display.write(cropped(lines, size, own()));
      peeks.shown = wanted;
    }
  }
  const fits = (size: TerminalSize) => own().cols >= size.cols && own().rows >= size.rows;

  function draw(data: Uint8Array): unknown {
    if (pane && !fits(pane)) return crop(pane).catch(finish);
    // The other host has done this already, but it is not trusted with this terminal.
    const { drawing, unfinished } = drawingOf(rest.drawing + Buffer.from(data).toString('latin1'));
    rest.drawing = unfinished;
    return new Promise((resolve) => display.write(drawing, 'latin1', resolve));
  }

  function type(text: string): void {
    const { inputs, detach, unfinished } = readKeyboard(rest.keys + text);
    rest.keys = unfinished;
    // Whoever types decides the size.
    if (inputs.length && pane && (pane.cols !== asked.cols || pane.rows !== asked.rows)) resize();
    for (const keys of inputs) terminal?.input(keys);
    if (detach) finish();
  }

  let asked = fitted(own());
  function resize(): void {
    asked = fitted(own());
    terminal?.resize(asked);
  }

  function takeOver(): () => void {
    stdin.setRawMode(true);
    // What the terminal showed goes into its scrollback.
    display.write(`${'\n'.repeat(own().rows)}${MARK_PASTES}`);
    return restoreOnExit(() => {
      display.write(`${PLAIN_MODES}\x1b[${own().rows}H\r\n`);
      stdin.setRawMode(false);
    });
  }

  try {
    terminal = await openTerminal(client, {
      ...{ key: address, ...asked, onData: draw },
      onSize(size) {
        pane = size;
        restore ??= takeOver();
      },
      onClose: (why) => finish(failureOf(why, address)),
      // A session that has exited takes keys again once it is relaunched.
      onError: (error) => (error.code === 'forbidden' ? finish(error) : display.write('\x07')),
    });
    stdin.setEncoding('utf8').on('data', type).on('end', finish).on('error', finish);
    display.on('resize', resize);
    const error = await finished;
    if (error) throw error;
  } finally {
    terminal?.close();
    stdin.off('data', type).pause();
    display.off('resize', resize);
    restore?.();
    restore = undefined;
  }
}
