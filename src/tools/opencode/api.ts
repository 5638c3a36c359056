// Requests to one launch's server. Not `fetch`: it may go through a proxy, and it reuses connections, which blurs
// whether a failed request was ever sent.
import { randomBytes } from 'node:crypto';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';

export const HOST = '127.0.0.1';
export const USER = 'opencode';
/** The server answers in milliseconds, but shares one thread with the start of its first turn. */
const DEADLINE_MS = 15_000;

export interface Endpoint {
  port: number;
  password: string;
}

export class StatusError extends Error {
  constructor(readonly status: number) {
    super(`OpenCode answered with HTTP status ${status}.`);
  }
}

export const isMissing = (error: unknown) => error instanceof StatusError && error.status === 404;

/** An id in the tool's own form, by which it sorts: messages oldest first, conversations newest first. */
export function mintId(prefix: 'msg' | 'ses'): string {
  const time = BigInt(Date.now()) * 0x1000n;
  const order = BigInt.asUintN(48, prefix === 'ses' ? ~time : time);
  return `${prefix}_${order.toString(16).padStart(12, '0')}${randomBytes(7).toString('hex')}`;
}

export class Api {
  constructor(
    private readonly endpoint: Endpoint | undefined,
    private readonly disposed: AbortSignal,
  ) {}

  /** A GET, or with a body a POST. Any status but success is thrown. */
  open(path: string, body?: object, deadlineMs?: number): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      if (!this.endpoint) throw new Error("The launch's folder does not name a port.");
      const { port, password } = this.endpoint;
      const options = {
        ...{ host: HOST, port, path, auth: `${USER}:${password}`, agent: false, method: body ? 'POST' : 'GET' },
        headers: { 'content-type': 'application/json' },
        signal: this.disposed,
      };
      const sent = request(options, (response) => {
        const { statusCode = 0 } = response;
        if (statusCode >= 200 && statusCode < 300) return resolve(response);
        response.destroy();
        reject(new StatusError(statusCode));
      });
      const timer = deadlineMs && setTimeout(() => sent.destroy(new Error('OpenCode did not answer in time.')), deadlineMs);
      sent.on('close', () => clearTimeout(timer));
      sent.on('error', reject).end(body && JSON.stringify(body));
    });
  }

  async call<T>(path: string, body?: object, deadlineMs = DEADLINE_MS): Promise<T> {
    return JSON.parse((await text(await this.open(path, body, deadlineMs))) || 'null') as T;
  }
}
