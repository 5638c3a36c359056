// What the panes print, as the control client hears it. Output that nobody views is only a sign of change.
import { unescaped } from './control.js';

/** A pane that keeps printing is reported this often. While it is paused tmux drops its output for us, and never holds it up. */
const INTERVAL_MS = 50;
/** More in one interval is a flood, which nobody can read and which would delay every other pane: viewers get repaints. */
const FLOOD_BYTES = 128 * 1024;

/** Long enough for a process that prints and ends at once on a signal. */
const HUSH_MS = 1000;

/** A report makes the session read the whole screen. An echo on its way to a viewer gets the processor before that. */
const VIEWER_FIRST_MS = 10;

/** One viewer's ear on a pane. */
export interface Tap {
  readonly paneId: string | undefined;
  readonly hasRoom: boolean;
  write(bytes: string): void;
  /** Some output went unheard. */
  repaint(): void;
  /** At most once an interval, after output. */
  checkSize(): void;
}

export class Output {
  readonly taps = new Set<Tap>();
  private readonly intervals = new Map<string, { bytes: number; paused: boolean }>();

  constructor(
    private readonly setFlow: (paneId: string, state: 'pause' | 'continue') => Promise<unknown>,
    private readonly changed: (paneId: string, printedAt: number) => void,
  ) {}

  tapsOn(paneId: string): Tap[] {
    return [...this.taps].filter((tap) => tap.paneId === paneId);
  }

  hear(paneId: string, escaped: string): void {
    const interval = this.intervals.get(paneId) ?? this.begin(paneId);
    if (interval.paused) return;
    const taps = this.tapsOn(paneId);
    for (const tap of taps) tap.write(unescaped(escaped));
    interval.bytes += escaped.length;
    interval.paused = interval.bytes > FLOOD_BYTES || !taps.some((tap) => tap.hasRoom);
    if (interval.paused) void this.setFlow(paneId, 'pause');
  }

  /** For a process that is about to be ended: tmux 3.2 crashes if a pane dies with output on its way to us. */
  hush(paneId: string): Promise<unknown> {
    this.begin(paneId, HUSH_MS).paused = true;
    return this.setFlow(paneId, 'pause');
  }

  private begin(paneId: string, lastsMs = INTERVAL_MS) {
    const [interval, began] = [{ bytes: 0, paused: false }, Date.now()];
    this.intervals.set(paneId, interval);
    if (this.tapsOn(paneId).length) setTimeout(() => this.changed(paneId, began), VIEWER_FIRST_MS).unref();
    else this.changed(paneId, began);
    setTimeout(async () => {
      if (this.intervals.get(paneId) !== interval) return;
      this.intervals.delete(paneId);
      const flowing = interval.paused && this.setFlow(paneId, 'continue');
      for (const tap of this.tapsOn(paneId)) interval.paused ? tap.repaint() : tap.checkSize();
      await flowing;
      this.changed(paneId, began);
    }, lastsMs).unref();
    return interval;
  }
}
