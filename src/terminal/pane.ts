// One process in one pane. Every act is guarded inside tmux, so a pane id or pid that was reused is never touched.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { TerminalSize } from '../protocol/methods/terminal.js';
import { capture } from './capture.js';
import { LAST_ROWS, lastLinesBuffer } from './config.js';
import { type Command, TmuxRefusal, unlessRefused } from './control.js';
import { pressCommands } from './keys.js';
import type { Output } from './output.js';
import { type Paint, paintCommands, paintOf } from './paint.js';
import { type Screen, unstyled, withoutEpitaph } from './screen.js';

/** What is written on a pane of ours, as tmux options. It outlives the daemon and its database. */
export interface Stamp {
  sessionId: string;
  launchId: string;
}

export interface PaneIdentity extends Stamp {
  id: string;
  pid: number;
  tty: string;
}

/** The part of the server that a pane needs. */
export interface PaneServer {
  /** The flags that make `paste-buffer` pass every byte as it is. */
  readonly pasteFlags: string[];
  run(...commands: Command[]): Promise<string[]>;
  request(commands: Command[], onRun?: () => void): Promise<string[]>;
  load(buffer: string, data: string): Promise<void>;
  drop(buffer: string): Promise<void>;
  reap(): void;
  readonly output: Pick<Output, 'hush'>;
}

export type Sight = { alive: true; screen: Screen } | { alive: false; exitCode: number | null; lines: string[] };

export const tmuxSessionOf = (sessionId: string) => `sb-${sessionId}`;

export function stampCommands(target: string, title: string, record: string): Command[] {
  return [
    ['set', '-p', '-t', target, '@signalbox-title', title],
    ['set', '-p', '-t', target, '@signalbox-record', Buffer.from(record).toString('base64')],
  ];
}

/** Fails, and so ends its list, unless the format is true: only then does it name an option. `if` would leak memory in tmux. */
const guard = (target: string, format: string): Command => ['show', '-s', '-t', target, `#{?${format},escape-time,guarded}`];

const ALIVE = '#{==:#{pane_dead},0}';
const EXIT_STATUS_CHECKS = { count: 20, everyMs: 10 };
const FIELDS = ['pane_dead', 'pane_dead_status', 'pane_dead_signal', 'cursor_x', 'cursor_y', 'pane_width', 'pane_height'];
const FORMAT = [...FIELDS, 'pane_current_command', 'pane_title'].map((field) => `#{${field}}`).join('\t');

export class Pane {
  /** The second in which a person last pressed a key or attached, as of the latest look. */
  activity: string | undefined;

  /** When its process was last heard to print. */
  printedAt = 0;

  /** When a person last pressed a key in a live terminal. */
  private typedAt = 0;

  constructor(
    private readonly server: PaneServer,
    readonly identity: PaneIdentity,
  ) {}

  /** The commands' output, or undefined if they did not run: this is no longer our process's pane, or the format `when` is false. */
  private async guarded(commands: Command[], when = '1', onRun?: () => void): Promise<string[] | undefined> {
    const { id, pid, launchId } = this.identity;
    const ours = `#{==:#{pane_id} #{pane_pid} #{@signalbox-launch},${id} ${pid} ${launchId}}`;
    const [passed, ...output] = await this.server
      .request([guard(id, `#{&&:${ours},${when}}`), ...commands], onRun)
      .catch((error) => {
        if (error instanceof TmuxRefusal && !error.output.length) return [];
        throw error;
      });
    return passed ? output : undefined;
  }

  async look(checks = EXIT_STATUS_CHECKS.count): Promise<Sight> {
    const { id, sessionId } = this.identity;
    const output = await unlessRefused(
      this.guarded([
        ['display', '-p', '-t', id, FORMAT],
        ...capture(id, '-e'),
        ['list-clients', '-F', '#{client_session} #{?client_control_mode,0,#{client_activity}}'],
        ['display', '-p', '-t', `=${tmuxSessionOf(sessionId)}:`, '#{session_activity}'],
      ]),
    );
    if (!output) return { alive: false, exitCode: null, lines: [] };
    const [dead, status, signal, x, y, width, height, command = '', ...title] = output[0]?.split('\t') ?? [];
    if (dead === '1') {
      const { lines: shown, signal: written } = withoutEpitaph(await this.scrollback(LAST_ROWS));
      const killedBy = Number(signal) || written;
      // The terminal closes just before tmux learns how the process ended.
      if (!status && !signal && !killedBy && checks > 0) {
        this.server.reap();
        return delay(EXIT_STATUS_CHECKS.everyMs).then(() => this.look(checks - 1));
      }
      const exitCode = status ? Number(status) : killedBy ? 128 + killedBy : null;
      return { alive: false, exitCode, lines: (await this.keptLines()) ?? shown };
    }
    this.activity = output.pop();
    const styled = output.slice(1, 1 + Number(height));
    const clients = output.slice(1 + Number(height)).filter((client) => client.startsWith(`${tmuxSessionOf(sessionId)} `));
    const screen: Screen = {
      lines: styled.map(unstyled),
      styled,
      cursor: { x: Number(x), y: Number(y) },
      width: Number(width),
      title: title.join('\t'),
      command,
      attended: clients.length > 0,
      typedAt: Math.max(this.typedAt, ...clients.map((client) => Number(client.split(' ')[1]) * 1000)),
    };
    return { alive: true, screen };
  }

  /** What a dead pane showed, if it has since been reset. */
  private async keptLines(): Promise<string[] | undefined> {
    const lines = await unlessRefused(this.server.run(['show-buffer', '-b', lastLinesBuffer(this.identity.pid)]));
    return lines?.map((line) => line.trimEnd());
  }

  /** The screen and up to `rows` above it, with wrapped lines joined. */
  async scrollback(rows: number): Promise<string[]> {
    const lines = await this.guarded(capture(this.identity.id, '-J', '-S', `-${rows}`));
    return lines?.map((line) => line.trimEnd()) ?? [];
  }

  /**
   * Pastes a loaded buffer and deletes it, in one step. False means that nothing was pasted.
   * The guard also keeps the server alive: a paste into a dead pane crashes tmux 3.3a.
   * With `ifActivity`, tmux itself also checks that nobody has pressed a key since the look that gave that value.
   */
  async paste(buffer: string, ifActivity?: string): Promise<boolean> {
    const { id, sessionId } = this.identity;
    const paste = ['paste-buffer', '-d', ...this.server.pasteFlags, '-b', buffer, '-t', id];
    const quiet = ifActivity ? [guard(`=${tmuxSessionOf(sessionId)}:`, `#{==:#{session_activity},${ifActivity}}`)] : [];
    return (await unlessRefused(this.guarded([...quiet, paste], ALIVE))) !== undefined;
  }

  async type(keys: string): Promise<void> {
    const buffer = `keys-${randomUUID()}`;
    await this.server.load(buffer, keys);
    if (!(await this.paste(buffer))) await this.server.drop(buffer);
  }

  noteTyping(): void {
    this.typedAt = Date.now();
  }

  /** Types a person's keys. False means that the process has ended, and nothing was typed. */
  async press(keys: string): Promise<boolean> {
    this.noteTyping();
    return (await this.guarded(pressCommands(keys, this.identity.id, this.server.pasteFlags), ALIVE)) !== undefined;
  }

  /** The output that is heard after `onTaken` is exactly what follows the paint. */
  async paint(scrollback: number, onTaken: () => void): Promise<Paint | undefined> {
    const output = await this.guarded(paintCommands(this.identity.id, scrollback), '1', onTaken);
    if (!output) return undefined;
    const [paint, kept] = [paintOf(output, scrollback), await this.keptLines()];
    return kept ? { ...paint, bytes: paint.bytes + Buffer.from(kept.join('\r\n').trimEnd()).toString('latin1') } : paint;
  }

  async resize({ cols, rows }: TerminalSize): Promise<void> {
    await this.guarded([['resize-window', '-t', this.identity.id, '-x', `${cols}`, '-y', `${rows}`]]);
  }

  async stamp(title: string, record: string): Promise<void> {
    await this.guarded(stampCommands(this.identity.id, title, record));
  }

  /** Signals the pane's process group, if tmux still has that process running. */
  async signal(signal: NodeJS.Signals): Promise<void> {
    await this.server.output.hush(this.identity.id);
    if (!(await this.guarded([], ALIVE))) return;
    try {
      process.kill(-this.identity.pid, signal);
    } catch {
      // It ended in the meantime.
    }
  }

  async remove(): Promise<void> {
    await this.guarded([['kill-pane', '-t', this.identity.id]]);
    await this.server.drop(lastLinesBuffer(this.identity.pid));
  }

  async size(): Promise<{ width: number; height: number } | undefined> {
    const [line] = (await this.guarded([['display', '-p', '-t', this.identity.id, '#{pane_width} #{pane_height}']])) ?? [];
    const [width, height] = line?.split(' ').map(Number) ?? [];
    return width && height ? { width, height } : undefined;
  }
}
