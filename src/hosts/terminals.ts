// Live terminals on other hosts. They all share their host's one link, so here each is tied to the connection that opened it.
import { SignalboxError } from '../protocol/errors.js';
import { terminalNotice } from '../protocol/methods/terminal.js';
import { type Connection, notification, type Request } from '../protocol/wire.js';
import type { Remote } from './remote.js';

export class Terminals {
  private readonly open = new Map<unknown, { remote: Remote; connection: Connection; forget(): void }>();

  async forward({ method, params, connection }: Request, remote: Remote): Promise<unknown> {
    const { terminalId } = params;
    const known = this.open.get(terminalId);
    if (method !== 'terminal.open') {
      if (known?.connection !== connection || known.remote !== remote)
        throw new SignalboxError('terminal-not-found', 'This connection has no such terminal open.');
      if (method === 'terminal.close') known.forget();
      return remote.ask(method, params);
    }
    if (!connection.notify) throw new SignalboxError('unsupported', 'A terminal needs a lasting link.');
    if (known) throw new SignalboxError('invalid-params', 'That terminalId is in use.');
    const close = () => {
      forget();
      remote.ask('terminal.close', { terminalId }).catch(() => undefined);
    };
    const forget = () => {
      this.open.delete(terminalId);
      connection.signal.removeEventListener('abort', close);
    };
    connection.signal.addEventListener('abort', close);
    this.open.set(terminalId, { remote, connection, forget });
    remote.onNotification = (name, notice) => this.hear(remote, name, notice);
    return remote.ask(method, params, connection.signal).catch((error) => {
      forget();
      throw error;
    });
  }

  private hear(remote: Remote, method: string, params: unknown): void {
    const lost = method === 'link-lost' ? [...this.open.keys()].map((terminalId) => ({ terminalId, closed: method })) : [];
    for (const notice of method === 'terminal' ? [terminalNotice.parse(params)] : lost) {
      const terminal = this.open.get(notice.terminalId);
      if (terminal?.remote !== remote) continue;
      terminal.connection.notify?.(notification('terminal', notice));
      if ('closed' in notice) terminal.forget();
    }
  }
}
