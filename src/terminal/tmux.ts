// Our private tmux server, driven over one control client.
// Each session has a tmux session of its own for people to attach to; its window is also linked into a hub,
// because a control client hears only the windows of the one session that it is attached to.
import { existsSync, type FSWatcher, watch, writeFileSync } from 'node:fs';
import { SignalboxError } from '../protocol/errors.js';
import { ESCAPE_PROBE } from './capture.js';
import { DEFAULT_SIZE, TMUX_CONFIG } from './config.js';
import { type Command, Control, TmuxLost, unlessRefused } from './control.js';
import { findExecutable } from './executable.js';
import { endOrphanedClient, rememberClient } from './orphan.js';
import { Output } from './output.js';
import { Pane, type PaneIdentity, type PaneServer, type Stamp, stampCommands, tmuxSessionOf } from './pane.js';

const HUB = 'signalbox';
const LAYOUT_CHANGE = /^%(window-(renamed|close)|unlinked-window-close|sessions-changed|layout-change)\b/;
const IDENTITY = '#{pane_id} #{pane_pid} #{pane_tty} #{@signalbox-session} #{@signalbox-launch}';
/** A pane that someone else respawned keeps its stamps, but not its pid. */
const OURS = '#{&&:#{@signalbox-launch},#{==:#{@signalbox-pid},#{pane_pid}}}';

function parseIdentity(line: string): PaneIdentity {
  const [id = '', pid, tty = '', sessionId = '', launchId = ''] = line.split(' ');
  return { id, pid: Number(pid), tty, sessionId, launchId };
}

export interface Spawn extends Stamp {
  argv: string[];
  title: string;
  record: string;
}

export function findTmux(path: string | undefined): string {
  const found = findExecutable('tmux', `${path}:/usr/bin:/usr/local/bin:/opt/homebrew/bin`);
  if (found) return found;
  const hint = 'Install tmux 3.2 or later: `sudo apt install tmux`, `sudo dnf install tmux` or `brew install tmux`.';
  throw new SignalboxError('tmux-failed', 'tmux is not installed.', hint);
}

export class Tmux implements PaneServer {
  pasteFlags = ['-r'];
  private connection: Promise<Control | undefined> | undefined;
  private serverPid: number | undefined;
  private readonly watched = new Map<Pane, () => void>();
  readonly output = new Output(
    (id, state) => this.run(['refresh-client', '-A', `${id}:${state}`]).catch(() => undefined),
    (id, printedAt) => {
      for (const [pane, changed] of this.watched) {
        if (pane.identity.id !== id) continue;
        pane.printedAt = Math.max(pane.printedAt, printedAt);
        changed();
      }
    },
  );
  private sweepDue = false;
  private closed = false;

  constructor(
    readonly socket: string,
    private readonly options: { configFile: string; pidFile: string; path: string | undefined; onError(error: unknown): void },
  ) {
    endOrphanedClient(options.pidFile, socket);
  }

  private async connect(start: boolean): Promise<Control | undefined> {
    if (this.closed || (!start && !existsSync(this.socket))) return undefined;
    const { configFile, path } = this.options;
    if (start) writeFileSync(configFile, TMUX_CONFIG);
    // The hub's own window holds a finished process, which costs nothing.
    const hub = ['-C', 'new-session', '-A', '-s', HUB, '/bin/sh', '-c', ':'];
    const args = ['-u', '-S', this.socket, ...(start ? ['-f', configFile] : ['-N']), ...hub];
    const control = new Control(findTmux(path), args, (line) => this.hear(line));
    rememberClient(this.options.pidFile, control.pid);
    try {
      const [pid, probe, usage] = await control.run(['display', '-p', '#{pid}'], ...ESCAPE_PROBE, [
        'list-commands',
        'paste-buffer',
      ]);
      control.escapesBuffers = probe !== '\\';
      this.serverPid = Number(pid);
      // From tmux 3.7 a paste is sanitised unless -S is given, and earlier versions refuse that flag.
      this.pasteFlags = /\[-[a-z]*S/i.test(usage?.replace(/\[-\w \S+\]/g, '') ?? '') ? ['-r', '-S'] : ['-r'];
      this.reap();
      return control;
    } catch (error) {
      if (start || !(error instanceof TmuxLost)) throw error;
      return undefined;
    }
  }

  /** The connection; undefined if no server runs and `start` is false. */
  private async control(start: boolean): Promise<Control | undefined> {
    while (this.connection) {
      const control = await this.connection.catch(() => undefined);
      if (control || !start) return control;
    }
    const forget = () => {
      [this.connection, this.serverPid] = [undefined, undefined];
    };
    this.connection = this.connect(start).then(
      (control) => {
        if (!control) forget();
        void control?.closed.then(forget).then(() => {
          this.sweepSoon();
          for (const tap of this.output.taps) tap.repaint();
        });
        return control;
      },
      (error) => {
        forget();
        throw error;
      },
    );
    return this.connection;
  }

  /** With no server there is no pane, and so no output. */
  run(...commands: Command[]): Promise<string[]> {
    return this.request(commands);
  }

  async request(commands: Command[], onRun?: () => void): Promise<string[]> {
    const control = await this.control(false);
    if (!control && this.closed) throw new TmuxLost('the daemon is stopping');
    return control?.request(commands, onRun) ?? [];
  }

  async load(buffer: string, data: string): Promise<void> {
    await this.run(['set-buffer', '-b', buffer, '--', data]);
  }

  /** Neither this nor `rename` minds a buffer that is not there. */
  async drop(buffer: string): Promise<void> {
    await unlessRefused(this.run(['delete-buffer', '-b', buffer]));
  }

  async rename(buffer: string, to: string): Promise<void> {
    await unlessRefused(this.run(['set-buffer', '-b', buffer, '-n', to]));
  }

  buffers(): Promise<string[]> {
    return this.run(['list-buffers', '-F', '#{buffer_name}']);
  }

  /**
   * Starts a process in a new pane. It takes the place of `previous` in its tmux session, so whoever is attached stays.
   * Never `respawn-pane`: with a control client attached, tmux 3.3a can read past the new buffer and crash.
   */
  async spawn({ sessionId, launchId, title, record, ...tool }: Spawn, previous?: Pane): Promise<Pane> {
    // tmux sends itself a SIGCHLD for each new pane. The tool starts once tmux has answered, and so has dealt with it: see `reap`.
    const argv = ['/bin/sh', '-c', '"$0" has 2>/dev/null; exec "$@"', findTmux(this.options.path), ...tool.argv];
    const name = tmuxSessionOf(sessionId);
    const target = `=${name}:`;
    const setUp = ({ width, height }: typeof DEFAULT_SIZE): Command[] => [
      ['set', '-p', '-t', target, '@signalbox-session', sessionId],
      ['set', '-p', '-t', target, '@signalbox-launch', launchId],
      ['set', '-p', '-F', '-t', target, '@signalbox-pid', '#{pane_pid}'],
      ...stampCommands(target, title, record),
      ['resize-window', '-t', target, '-x', `${width}`, '-y', `${height}`],
      ['link-window', '-d', '-s', target, '-t', `=${HUB}:`],
      ['display', '-p', '-t', target, IDENTITY],
    ];
    const size = await previous?.size();
    let output = size && (await unlessRefused(this.run(['new-window', '-t', target, ...argv], ...setUp(size))));
    await previous?.remove();
    if (!output?.length) {
      const control = await this.control(true);
      if (!control) throw new TmuxLost('the daemon is stopping');
      // A pane that is not ours may be left under our name. It lives on under another.
      await unlessRefused(control.run(['rename-session', '-t', `=${name}`, `other-${launchId}`]));
      output = await control.run(['new-session', '-d', '-s', name, ...argv], ...setUp(DEFAULT_SIZE));
    }
    return new Pane(this, parseIdentity(output.at(-1) ?? ''));
  }

  /** Our panes. On the way it links into the hub those that are not, and removes those that only the hub still holds. */
  private async survey(): Promise<{ identity: PaneIdentity; dead: boolean }[]> {
    const panes = new Map<string, { identity: PaneIdentity; dead: boolean; inHub: boolean; elsewhere: boolean }>();
    for (const line of await this.run(['list-panes', '-a', '-f', OURS, '-F', `#{pane_dead}#{==:#S,${HUB}}${IDENTITY}`])) {
      const identity = parseIdentity(line.slice(2));
      const pane = panes.get(identity.id) ?? { identity, dead: line[0] === '1', inHub: false, elsewhere: false };
      pane[line[1] === '1' ? 'inHub' : 'elsewhere'] = true;
      panes.set(identity.id, pane);
    }
    for (const { identity, inHub, elsewhere } of panes.values()) {
      if (!inHub) await this.run(['link-window', '-d', '-s', identity.id, '-t', `=${HUB}:`]);
      if (!elsewhere) await new Pane(this, identity).remove();
    }
    return [...panes.values()].filter((pane) => pane.elsewhere);
  }

  /** Every pane of ours, with the record stamped on it. */
  async panes(): Promise<{ pane: Pane; record(): Promise<string> }[]> {
    return (await this.survey()).map(({ identity }) => ({
      pane: new Pane(this, identity),
      record: async () => {
        const [stamped = ''] = await this.run(['show', '-p', '-q', '-v', '-t', identity.id, '@signalbox-record']);
        return Buffer.from(stamped, 'base64').toString();
      },
    }));
  }

  /** Calls `changed` when the pane prints, dies or goes. Returns the way to stop. */
  watch(pane: Pane, changed: () => void): () => void {
    this.watched.set(pane, changed);
    let tty: FSWatcher | undefined;
    try {
      tty = watch(pane.identity.tty, (event) => event === 'rename' && this.reap()).on('error', () => this.reap());
    } catch {
      // The process has ended already.
      this.reap();
    }
    return () => {
      this.watched.delete(pane);
      tty?.close();
    };
  }

  /**
   * tmux built with utempter loses about one SIGCHLD in four, and then never reports the death. So we repeat it, but only
   * on a sign of one: a process that is reaped before tmux has read its terminal loses its last output.
   */
  reap(): void {
    try {
      if (this.serverPid) process.kill(this.serverPid, 'SIGCHLD');
    } catch {
      // The server has gone, which the control client reports.
    }
  }

  private hear(line: string): void {
    if (LAYOUT_CHANGE.test(line)) this.sweepSoon();
    const [start, id] = /^%output (%\d+) /.exec(line) ?? [];
    if (start && id) this.output.hear(id, line.slice(start.length));
  }

  private sweepSoon(): void {
    if (this.sweepDue || this.closed) return;
    this.sweepDue = true;
    setImmediate(async () => {
      this.sweepDue = false;
      const watched = [...this.watched];
      if (!watched.length) return;
      try {
        const alive = new Set((await this.survey()).filter(({ dead }) => !dead).map(({ identity }) => identity.launchId));
        for (const [pane, changed] of watched) if (!alive.has(pane.identity.launchId)) changed();
      } catch (error) {
        // A lost connection brings another sweep.
        if (!(error instanceof TmuxLost)) this.options.onError(error);
      }
    });
  }

  /** Leaves the sessions running. Without the hub, a server that holds none ends by itself. */
  async close(): Promise<void> {
    this.closed = true;
    const control = await this.connection?.catch(() => undefined);
    await control?.run(['kill-session', '-t', `=${HUB}`]).catch(() => undefined);
    await control?.close();
  }
}
