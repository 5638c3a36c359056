// One connection to an app server: JSON-RPC over a WebSocket on a Unix socket.
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { connect } from 'node:net';
import type { WebSocket } from 'ws';
import { VERSION } from '../../protocol/version.js';
import { parseObject } from '../files.js';

export type RequestId = number | string;

/** A notification, or with an `id` a request of the server's. */
export interface Incoming {
  id?: RequestId | undefined;
  method: string;
  params: Record<string, unknown>;
}

interface Frame extends Partial<Incoming> {
  result?: unknown;
  error?: { code?: number; message?: string };
}

export interface Listener {
  onMessage(message: Incoming): void;
  onClose(): void;
}

/** The server answers in milliseconds. This allows for a machine that is swapping. */
const CALL_DEADLINE_MS = 15_000;
/** The codes for a request that was turned away unread: invalid, unknown method, bad parameters, overloaded. */
const TURNED_AWAY = [-32600, -32601, -32602, -32001];

export class RpcError extends Error {
  constructor(
    message: string,
    /** The request certainly had no effect. */
    readonly refused: boolean,
  ) {
    super(message);
  }
}

export class Rpc {
  private socket: WebSocket | undefined;
  private closed = false;
  private lastId = 0;
  private readonly calls = new Map<RequestId, (frame: Frame) => void>();

  constructor(private readonly listener: Listener) {}

  async open(path: string): Promise<void> {
    const { WebSocket } = await import('ws');
    if (this.closed) throw new RpcError('The connection was closed.', true);
    const target = realpathSync(path);
    const options = { createConnection: () => connect(target), perMessageDeflate: false, handshakeTimeout: CALL_DEADLINE_MS };
    this.socket = new WebSocket('ws://localhost/', options)
      .on('message', (data) => this.receive(parseObject<Frame>(data.toString()) ?? {}))
      .on('error', () => this.close())
      .on('close', () => this.close());
    await once(this.socket, 'open');
    await this.call('initialize', {
      clientInfo: { name: 'signalbox', version: VERSION },
      capabilities: { experimentalApi: true },
    });
    this.send({ method: 'initialized' });
  }

  call<T>(method: string, params: object): Promise<T> {
    if (this.closed || !this.socket) return Promise.reject(new RpcError('Its app server is not connected.', true));
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => settle({ error: { message: `Its app server did not answer ${method}.` } }),
        CALL_DEADLINE_MS,
      );
      const settle = ({ result, error }: Frame) => {
        clearTimeout(timer);
        this.calls.delete(id);
        if (error) reject(new RpcError(error.message ?? `${method} failed.`, TURNED_AWAY.includes(error.code ?? 0)));
        else resolve(result as T);
      };
      this.calls.set(id, settle);
      this.send({ id, method, params });
    });
  }

  reply(id: RequestId, result: object): void {
    this.send({ id, result });
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.socket?.terminate();
    for (const settle of this.calls.values()) settle({ error: { message: 'Its app server hung up.' } });
    this.listener.onClose();
  }

  private send(frame: object): void {
    this.socket?.send(JSON.stringify(frame));
  }

  private receive(frame: Frame): void {
    if (this.closed) return;
    if (frame.method) this.listener.onMessage({ id: frame.id, method: frame.method, params: frame.params ?? {} });
    else if (frame.id !== undefined) this.calls.get(frame.id)?.(frame);
  }
}
