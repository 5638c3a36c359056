// xterm.js in a box, sized to it.
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import type { TerminalSize } from '../../client/terminal.js';
import { MIN_SIZE } from '../../protocol/paint.js';
import { routeStylesThroughObjectModel } from './strict.js';

const FONT_PX = 13;
/** A monospaced letter's width over its height. */
const LETTER_WIDTH = 0.61;

export function openScreen(box: HTMLElement) {
  const restoreStyling = routeStylesThroughObjectModel();
  const { fontFamily, backgroundColor: background, color: foreground } = getComputedStyle(box);
  const terminal = new Terminal({
    ...{ fontFamily, theme: { background, foreground } },
    ...{ scrollback: 5000, minimumContrastRatio: 4.5, overviewRuler: { width: 4 } },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(box);
  // The palette's key is left to the page, and copying a selection to the browser.
  terminal.attachCustomKeyEventHandler(
    ({ ctrlKey, key }) => !ctrlKey || !(key === 'K' || (key === 'c' && terminal.hasSelection())),
  );
  box.addEventListener('copy', () => terminal.clearSelection());
  return {
    terminal,
    /** The size that fills the box. A pane is never narrower than its minimum, so on a phone the letters shrink, unless `large`. */
    measure(large: boolean): TerminalSize {
      const fitting = Math.floor((10 * (box.clientWidth - 4)) / MIN_SIZE.width / LETTER_WIDTH) / 10;
      terminal.options.fontSize = large ? FONT_PX : Math.max(4, Math.min(FONT_PX, fitting));
      const { cols = 0, rows = 0 } = fit.proposeDimensions() ?? {};
      return { cols: cols || MIN_SIZE.width, rows: rows || MIN_SIZE.height };
    },
    dispose() {
      terminal.dispose();
      restoreStyling();
    },
  };
}

export type Screen = ReturnType<typeof openScreen>;
