// A port: `POST /rpc` and the WebSocket `/ws` behind a token, `POST /pair` to get one, and `/link` for other hosts.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { WebSocket, WebSocketServer } from 'ws';
import * as z from 'zod';
import type { Accept } from '../links/link.js';
import { asSignalboxError, type ErrorCode, SignalboxError, systemCode } from '../protocol/errors.js';
import { MAX_MESSAGE_BYTES, SUBPROTOCOL, TOKEN_SUBPROTOCOL } from '../protocol/wire.js';
import type { Devices } from './devices.js';
import { type Dispatch, failure, parseMessage } from './dispatch.js';
import { MAX_BACKLOG_BYTES } from './events.js';
import { isOurs, withoutPrefix } from './origin.js';
import { serveSite } from './site.js';

export interface Port {
  devices: Devices;
  dispatch: Dispatch;
  accept: Accept;
  publicUrl(): URL | undefined;
}

const MAX_PAIRING_BYTES = 4096;
const STATUSES: Partial<Record<ErrorCode, number>> = {
  ...{ 'parse-error': 400, 'invalid-params': 400, unauthorized: 401, forbidden: 403, 'invalid-request': 404 },
  ...{ 'message-too-large': 413, 'rate-limited': 429 },
};

const sourceOf = ({ socket }: IncomingMessage) => socket.remoteAddress ?? 'unknown';
const nothingHere = () => new SignalboxError('invalid-request', 'There is nothing here.', 'Use POST /rpc, or the WebSocket /ws.');

/** Its method and path, if it may go on. */
function routeOf(request: IncomingMessage, { publicUrl }: Port): string {
  const url = publicUrl();
  if (!isOurs(request.headers, 'encrypted' in request.socket, url)) {
    const hint = 'Behind a proxy, set `publicUrl` in config.toml.';
    throw new SignalboxError('forbidden', 'The request comes from, or is meant for, another site.', hint);
  }
  request.url = withoutPrefix(request.url ?? '', url);
  return `${request.method} ${request.url.split('?')[0]}`;
}

function deviceOf(request: IncomingMessage, { devices }: Port): string | undefined {
  const { authorization = '', 'sec-websocket-protocol': protocols } = request.headers;
  const offered = protocols?.split(/\s*,\s*/).find((name) => name.startsWith(TOKEN_SUBPROTOCOL));
  const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? offered?.slice(TOKEN_SUBPROTOCOL.length) ?? '';
  return devices.authenticate(token, sourceOf(request));
}

async function bodyOf(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
  }
  if (size <= maxBytes) return Buffer.concat(chunks);
  throw new SignalboxError('message-too-large', `The message is over ${maxBytes} bytes.`, 'Send less at once.');
}

/** `code` is what follows `#pair=` in a link. The fingerprint at its end is of no use to a browser. */
async function pair(request: IncomingMessage, { devices }: Port): Promise<string> {
  const schema = z.object({ code: z.string(), name: z.string().max(200).default('browser'), token: z.string().default('') });
  const { data } = schema.safeParse(parseMessage(await bodyOf(request, MAX_PAIRING_BYTES)));
  if (!data) throw new SignalboxError('invalid-params', 'Pairing takes a `code`, and a `name` of at most 200 characters.');
  const code = data.code.replace(/\..*/s, '');
  return JSON.stringify(devices.keep(code, data.token) ?? devices.redeem(code, data.name, null, sourceOf(request)));
}

async function serveRequest(request: IncomingMessage, response: ServerResponse, port: Port): Promise<void> {
  const reply = (status: number, body?: string) =>
    void response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(body);
  let route: string | undefined;
  try {
    route = routeOf(request, port);
    if (route === 'POST /pair') return reply(200, await pair(request, port));
    if (await serveSite(request, response)) return;
    const deviceId = deviceOf(request, port);
    if (route !== 'POST /rpc') throw nothingHere();
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    port.devices.attach(deviceId, () => response.destroy(), gone.signal);
    const answer = await port.dispatch(await bodyOf(request, MAX_MESSAGE_BYTES), { via: 'port', deviceId, signal: gone.signal });
    reply(answer === undefined ? 204 : 200, answer);
  } catch (cause) {
    const error = asSignalboxError(cause);
    reply(STATUSES[error.code] ?? 500, JSON.stringify(route === 'POST /pair' ? { error } : failure(null, error)));
  }
}

function serveWebSocket(socket: WebSocket, { dispatch, devices }: Port, deviceId: string | undefined): void {
  const gone = new AbortController();
  const notify = (message: string) => (socket.bufferedAmount > MAX_BACKLOG_BYTES ? socket.terminate() : socket.send(message));
  const connection = { via: 'port', deviceId, signal: gone.signal, notify } as const;
  devices.attach(deviceId, () => socket.terminate(), gone.signal);
  socket.on('message', async (frame: Buffer) => {
    const answer = await dispatch(frame, connection);
    if (answer !== undefined) socket.send(answer);
  });
  // The library has closed the socket by then, with the code that says why.
  socket.on('error', () => gone.abort()).on('close', () => gone.abort());
}

function upgrader(port: Port) {
  const handleProtocols = (offered: Set<string>) => offered.has(SUBPROTOCOL) && SUBPROTOCOL;
  let servers: Record<'rpc' | 'link', WebSocketServer> | undefined;
  return async (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => socket.destroy());
    const { WebSocketServer, streamOf, MAX_FRAME_BYTES } = await import('../links/websocket.js');
    servers ??= {
      rpc: new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES, handleProtocols }),
      link: new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES }),
    };
    try {
      const route = routeOf(request, port);
      // A link shows its credential inside the stream, once it knows who we are.
      if (route === 'GET /link')
        return servers.link.handleUpgrade(request, socket, head, (accepted) =>
          port.accept(streamOf(accepted), sourceOf(request)),
        );
      const deviceId = deviceOf(request, port);
      if (route !== 'GET /ws') throw nothingHere();
      servers.rpc.handleUpgrade(request, socket, head, (accepted) => serveWebSocket(accepted, port, deviceId));
    } catch (cause) {
      const error = asSignalboxError(cause);
      const status = STATUSES[error.code] ?? 500;
      socket.end(
        `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${JSON.stringify(failure(null, error))}`,
        () => socket.destroy(),
      );
    }
  };
}

export interface Place {
  address: string;
  port: number;
  tls?: { key: string; cert: string };
  /** What to do if it cannot be had. */
  hint: string;
}

export async function listenHttp({ address, port: number, tls, hint }: Place, port: Port) {
  const server = tls ? (await import('node:https')).createServer(tls) : createServer();
  server.on('request', (request, response) => serveRequest(request, response, port).catch(() => response.destroy()));
  server.on('upgrade', upgrader(port));
  await once(server.listen(number, address), 'listening').catch((error) => {
    const why = { EACCES: 'needs privileges', EADDRINUSE: 'is taken by another program' }[systemCode(error) ?? ''];
    throw new SignalboxError('port-taken', `Port ${number} ${why ?? `cannot be opened on ${address}: ${error.message}`}.`, hint);
  });
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
