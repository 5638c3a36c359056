// A session's live terminal, for a terminal emulator to draw.
import { asSignalboxError, type SignalboxError } from '../protocol/errors.js';
import type { TerminalEnd, TerminalNotice, TerminalSize } from '../protocol/methods/terminal.js';
import { readSizeMark } from '../protocol/paint.js';
import type { Client } from './client.js';

export type { TerminalEnd, TerminalSize };

export interface TerminalOptions extends TerminalSize {
  key: string;
  agentId?: string | undefined;
  ifId?: string | undefined;
  host?: string | undefined;
  /** Return a promise that resolves once the bytes are drawn: a viewer that falls behind then gets the latest screen. */
  onData(data: Uint8Array): unknown;
  /** The pane's real size, before the bytes that assume it. It is at least 80x24, and another viewer may change it. */
  onSize?(size: TerminalSize): void;
  /** The terminal has ended, other than by `close`. After `link-lost`, open another. */
  onClose?(why: TerminalEnd): void;
  /** Keys or a size were refused. The terminal is still open. */
  onError?(error: SignalboxError): void;
}

/** None of these throws, and all do nothing once the terminal has ended. */
export interface LiveTerminal {
  /** Keys as a terminal sends them. Give a bracketed paste in one piece. */
  input(keys: string): void;
  resize(size: TerminalSize): void;
  close(): void;
}

/** Well inside the daemon's window, and seldom enough to cost a keystroke nothing. */
const ACK_AFTER = { bytes: 32 * 1024, notices: 64 };
/** Keys wait for as long as a send or a relaunch holds the session. */
const INPUT_TIMEOUT_MS = 120_000;

/** `onSize` and `onData` may be called before this resolves. */
export async function openTerminal(client: Client, options: TerminalOptions): Promise<LiveTerminal> {
  const { key, agentId, ifId, cols, rows } = options;
  const terminal = { terminalId: crypto.randomUUID(), host: /@(.*)/.exec(key)?.[1] ?? options.host };
  const drawn = { count: 0, bytes: 0, notices: 0 };
  let open = true;
  const report = (error: unknown) => void (open && options.onError?.(asSignalboxError(error)));

  async function draw(data: string): Promise<void> {
    const { size, rest } = readSizeMark(atob(data));
    try {
      if (size) options.onSize?.(size);
      await options.onData(Uint8Array.from({ length: rest.length }, (_, at) => rest.charCodeAt(at)));
    } finally {
      drawn.count++;
      drawn.bytes += rest.length;
      if (open && (++drawn.notices >= ACK_AFTER.notices || drawn.bytes >= ACK_AFTER.bytes)) {
        [drawn.bytes, drawn.notices] = [0, 0];
        await client.call('terminal.ack', { ...terminal, count: drawn.count });
      }
    }
  }

  function end(why?: TerminalEnd): void {
    open = false;
    stopListening();
    if (why) options.onClose?.(why);
  }

  function close(): void {
    if (!open) return;
    end();
    client.call('terminal.close', terminal).catch(report);
  }

  const stopListening = client.onNotification((method, params) => {
    if (method === 'link-lost') return end(method);
    const notice = params as TerminalNotice;
    if (method !== 'terminal' || notice.terminalId !== terminal.terminalId) return;
    if ('closed' in notice) end(notice.closed);
    else draw(notice.data).catch(report);
  });
  await client.call('terminal.open', { ...terminal, host: options.host, key, agentId, ifId, cols, rows }).catch((error) => {
    // One that was only late may yet open.
    if (asSignalboxError(error).code === 'timeout') close();
    else end();
    throw error;
  });
  return {
    input: (data) =>
      void (open && client.call('terminal.input', { ...terminal, data }, { timeoutMs: INPUT_TIMEOUT_MS }).catch(report)),
    resize: ({ cols, rows }) => void (open && client.call('terminal.resize', { ...terminal, cols, rows }).catch(report)),
    close,
  };
}
