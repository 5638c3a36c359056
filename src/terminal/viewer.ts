// One viewer of a pane: a paint, then its output. Nothing is queued for a viewer that falls behind: it gets a new paint.

import { drawingOf } from '../protocol/drawing.js';
import type { TerminalSize } from '../protocol/methods/terminal.js';
import { TmuxLost } from './control.js';
import type { Output, Tap } from './output.js';
import type { Pane } from './pane.js';

/** How much may be on its way. Output stops at `full`; a repaint waits for `drained`, which is more than a client leaves unacknowledged. */
const WINDOW_BYTES = { full: 256 * 1024, drained: 64 * 1024 };
/** What a notification costs besides its data, so that many small ones fill the window too. */
const ENVELOPE_BYTES = 128;
/** Rows above the screen, in the first paint of a pane. */
const SCROLLBACK_ROWS = 1000;

export class Viewer implements Tap {
  private pane: Pane | undefined;
  /** Of the latest paint of this pane. */
  private size: TerminalSize | undefined;
  private stale = true;
  private painting = false;
  /** Output that follows a paint which is not yet sent. */
  private held: string[] | undefined;
  private unfinished = '';
  private readonly onTheWay: number[] = [];
  private bytesOnTheWay = 0;
  private acknowledged = 0;

  constructor(
    private readonly output: Output,
    private readonly peer: { send(data: Buffer): void; onError(error: unknown): void },
  ) {}

  get paneId(): string | undefined {
    return this.pane?.identity.id;
  }

  get hasRoom(): boolean {
    return this.bytesOnTheWay < (this.stale ? WINDOW_BYTES.drained : WINDOW_BYTES.full);
  }

  /** With no pane, the viewer hears nothing and holds nothing. */
  show(pane: Pane | undefined): void {
    [this.pane, this.size] = [pane, undefined];
    if (pane) this.output.taps.add(this);
    else this.output.taps.delete(this);
    this.repaint();
  }

  /** Sizes the pane for all its viewers, and shows it. This viewer's own grid has changed, so it gets a paint in any case. */
  async resize(pane: Pane, size: TerminalSize): Promise<void> {
    const resized = pane.resize(size);
    if (pane === this.pane) this.repaint();
    else this.show(pane);
    await resized;
    for (const tap of this.output.tapsOn(pane.identity.id)) if (tap !== this) tap.checkSize();
  }

  write(bytes: string): void {
    if (!this.hasRoom) this.stale = true;
    if (this.stale) return;
    if (this.painting) return void this.held?.push(bytes);
    const { drawing, unfinished } = drawingOf(this.unfinished + bytes);
    this.unfinished = unfinished;
    if (drawing) this.send(drawing);
  }

  acknowledge(count: number): void {
    const drawn = this.onTheWay.splice(0, count - this.acknowledged);
    this.acknowledged += drawn.length;
    for (const bytes of drawn) this.bytesOnTheWay -= bytes;
    this.paintIfDue();
  }

  repaint(): void {
    this.stale = true;
    this.paintIfDue();
  }

  /** tmux does not announce the size that its hooks give a pane when someone attaches. */
  checkSize(): void {
    this.pane?.size().then(
      (now) => now && this.size && (now.width !== this.size.cols || now.height !== this.size.rows) && this.repaint(),
      (error) => this.fail(error),
    );
  }

  private send(bytes: string): void {
    this.onTheWay.push(bytes.length + ENVELOPE_BYTES);
    this.bytesOnTheWay += bytes.length + ENVELOPE_BYTES;
    this.peer.send(Buffer.from(bytes, 'latin1'));
  }

  private paintIfDue(): void {
    if (this.pane && this.stale && !this.painting && this.hasRoom) this.paint(this.pane).catch((error) => this.fail(error));
  }

  private async paint(pane: Pane): Promise<void> {
    [this.stale, this.painting] = [false, true];
    const following: string[] = [];
    try {
      const paint = await pane.paint(this.size ? 0 : SCROLLBACK_ROWS, () => {
        this.held = following;
      });
      if (pane !== this.pane) return;
      // The pane has gone, and a new server may give its id to another.
      if (!paint) return this.show(undefined);
      const { drawing, unfinished } = drawingOf(paint.unfinished + following.join(''));
      [this.size, this.unfinished] = [paint.size, unfinished];
      this.send(paint.bytes + drawing);
    } finally {
      [this.painting, this.held] = [false, undefined];
      this.paintIfDue();
    }
  }

  /** A lost connection to tmux brings a repaint. */
  private fail(error: unknown): void {
    if (!(error instanceof TmuxLost)) this.peer.onError(error);
  }
}
