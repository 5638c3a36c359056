// Live terminals: each ties one connection to one session, through its relaunches.
import type { HandlersOf } from '../gateway/calls.js';
import type { Events } from '../gateway/events.js';
import { SignalboxError } from '../protocol/errors.js';
import type { TerminalEnd, TerminalNotice, TerminalSize, terminalMethods } from '../protocol/methods/terminal.js';
import { fitted } from '../protocol/paint.js';
import { shellWord } from '../protocol/text.js';
import { type Connection, notification } from '../protocol/wire.js';
import type { Session } from '../sessions/session.js';
import type { Sessions } from '../sessions/sessions.js';
import type { Pane } from '../terminal/pane.js';
import type { Tmux } from '../terminal/tmux.js';
import { Viewer } from '../terminal/viewer.js';
import { useOptimiser } from './engine.js';

/** With each one's window full, a connection stays under the backlog at which it is cut. */
const MAX_TERMINALS = 16;
/** Keys wait while a send or a relaunch holds the session's input lock. */
const MAX_WAITING = { characters: 4 * 1024 * 1024, calls: 10_000 };

interface TerminalParts {
  sessions: Sessions;
  tmux: Tmux;
  events: Events;
  onError(error: unknown): void;
}

function notRunning({ address, view }: Session): SignalboxError {
  const hint =
    view.state === 'starting' ? 'Try again in a moment.' : `Start it with \`signalbox restart ${shellWord(address)}\`.`;
  return new SignalboxError('session-ended', `${address} is not running.`, hint);
}

class LiveTerminal {
  readonly viewer: Viewer;
  private pane: Pane | undefined;
  private readonly waiting = { characters: 0, calls: 0 };
  private readonly unobserve: () => void;

  constructor(
    private readonly session: Session,
    { tmux, events, onError }: TerminalParts,
    peer: { send(data: Buffer): void; end(why: TerminalEnd): void },
  ) {
    this.viewer = new Viewer(tmux.output, {
      send: peer.send,
      onError(error) {
        onError(error);
        peer.end('failed');
      },
    });
    this.unobserve = events.observe((change) => {
      if (change.type === 'session-deleted' && change.id === session.id) peer.end('deleted');
      if (change.type !== 'session' || change.session.id !== session.id) return;
      if (change.session.state === 'stopped') return peer.end('stopped');
      this.follow();
      // tmux may drop a pane's last output when it dies.
      if (change.session.state === 'exited') this.viewer.repaint();
    });
  }

  private follow(): void {
    if (this.pane === this.session.pane) return;
    this.pane = this.session.pane;
    this.viewer.show(this.pane);
  }

  async resize(wanted: TerminalSize): Promise<TerminalSize> {
    const size = fitted(wanted);
    this.pane = this.session.pane;
    if (this.pane) await this.viewer.resize(this.pane, size);
    return size;
  }

  /** The keys go to the pane that they were meant for or nowhere, and hold back sends from the moment that they arrive. */
  async type(keys: string): Promise<void> {
    const { session, pane, waiting } = this;
    if (!pane) throw notRunning(session);
    if (waiting.calls >= MAX_WAITING.calls || waiting.characters + keys.length > MAX_WAITING.characters) {
      throw new SignalboxError('queue-full', `Too many keys are waiting for ${session.address}. These were not typed.`);
    }
    pane.noteTyping();
    waiting.calls++;
    waiting.characters += keys.length;
    try {
      if (!(await session.lock.hold(() => pane.press(keys)))) throw notRunning(session);
    } finally {
      waiting.calls--;
      waiting.characters -= keys.length;
    }
  }

  close(): void {
    this.unobserve();
    this.viewer.show(undefined);
  }
}

export function terminalHandlers(parts: TerminalParts): HandlersOf<typeof terminalMethods> {
  /** A connection is known by its signal. */
  const open = new WeakMap<AbortSignal, Map<string, LiveTerminal>>();

  function terminalsOf({ signal }: Connection): Map<string, LiveTerminal> {
    const terminals = open.get(signal) ?? new Map<string, LiveTerminal>();
    if (!open.has(signal)) signal.addEventListener('abort', () => terminals.forEach((terminal) => void terminal.close()));
    open.set(signal, terminals);
    return terminals;
  }

  function find(terminalId: string, connection: Connection): LiveTerminal {
    const terminal = terminalsOf(connection).get(terminalId);
    if (terminal) return terminal;
    throw new SignalboxError('terminal-not-found', `This connection has no terminal ${terminalId}.`, 'Open it again.');
  }

  function close(terminalId: string, connection: Connection): void {
    terminalsOf(connection).get(terminalId)?.close();
    terminalsOf(connection).delete(terminalId);
  }

  return {
    'terminal.open': async ({ key, terminalId, cols, rows }, { connection }) => {
      useOptimiser(true);
      const { notify, signal } = connection;
      if (!notify || signal.aborted) {
        throw new SignalboxError('unsupported', 'A terminal needs a lasting link.', 'Use the Unix socket or the WebSocket /ws.');
      }
      const terminals = terminalsOf(connection);
      if (terminals.has(terminalId)) throw new SignalboxError('invalid-params', `The terminal ${terminalId} is open already.`);
      if (terminals.size >= MAX_TERMINALS) {
        throw new SignalboxError('unsupported', `A connection can hold ${MAX_TERMINALS} terminals.`, 'Close one first.');
      }
      const session = parts.sessions.find(key);
      if (!session.pane && session.view.state !== 'starting') throw notRunning(session);
      const tell = (notice: TerminalNotice) => notify(notification('terminal', notice));
      const terminal = new LiveTerminal(session, parts, {
        send: (data) => tell({ terminalId, data: data.toString('base64') }),
        end(closed) {
          close(terminalId, connection);
          tell({ terminalId, closed });
        },
      });
      terminals.set(terminalId, terminal);
      return terminal.resize({ cols, rows }).catch((error) => {
        close(terminalId, connection);
        throw error;
      });
    },
    'terminal.input': async ({ terminalId, data }, { connection }) => {
      await find(terminalId, connection).type(data);
      return {};
    },
    'terminal.resize': ({ terminalId, cols, rows }, { connection }) => find(terminalId, connection).resize({ cols, rows }),
    'terminal.ack': ({ terminalId, count }, { connection }) => {
      find(terminalId, connection).viewer.acknowledge(count);
      return {};
    },
    'terminal.close': ({ terminalId }, { connection }) => {
      close(terminalId, connection);
      return {};
    },
  };
}
