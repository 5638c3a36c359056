// The loopback port: `POST /rpc` and the WebSocket `/ws`, both behind the token.
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { WebSocket, WebSocketServer } from 'ws';
import { SignalboxError, systemCode } from '../protocol/errors.js';
import { MAX_MESSAGE_BYTES, type Response, SUBPROTOCOL, TOKEN_SUBPROTOCOL } from '../protocol/wire.js';
import { type Dispatch, failure, tooLarge } from './dispatch.js';
import { MAX_BACKLOG_BYTES } from './events.js';

const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const digest = (text: string) => createHash('sha256').update(text).digest();

function tokenOf({ headers }: IncomingMessage): string {
  const offered = headers['sec-websocket-protocol']?.split(/\s*,\s*/).find((name) => name.startsWith(TOKEN_SUBPROTOCOL));
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? offered?.slice(TOKEN_SUBPROTOCOL.length) ?? '';
}

/** The answer to a request that may not go on. A foreign `Host` is DNS rebinding; a foreign `Origin`, another site's page. */
function refusalOf(request: IncomingMessage, token: string, route: string): [number, Response] | undefined {
  const refuse = (status: number, error: SignalboxError): [number, Response] => [status, failure(null, error)];
  const { host = '', origin } = request.headers;
  if (!LOOPBACK.test(host) || (origin !== undefined && origin !== `http://${host}`)) {
    return refuse(403, new SignalboxError('forbidden', 'The request comes from, or is meant for, another site.'));
  }
  if (!timingSafeEqual(digest(tokenOf(request)), digest(token))) {
    const hint = 'Send the content of the file `token` in the Signalbox home as "Authorization: Bearer …".';
    return refuse(401, new SignalboxError('unauthorized', 'The token is missing or wrong.', hint));
  }
  if (`${request.method} ${request.url?.split('?')[0]}` === route) return undefined;
  return refuse(404, new SignalboxError('invalid-request', 'There is nothing here.', 'Use POST /rpc, or the WebSocket /ws.'));
}

async function serveRequest(
  request: IncomingMessage,
  response: ServerResponse,
  token: string,
  dispatch: Dispatch,
): Promise<void> {
  const reply = (status: number, body?: string) =>
    void response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(body);
  const refusal = refusalOf(request, token, 'POST /rpc');
  if (refusal) return reply(refusal[0], JSON.stringify(refusal[1]));
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_MESSAGE_BYTES) chunks.push(chunk);
  }
  if (size > MAX_MESSAGE_BYTES) return reply(413, JSON.stringify(tooLarge()));
  const answer = await dispatch(Buffer.concat(chunks), { via: 'port', signal: gone.signal });
  reply(answer === undefined ? 204 : 200, answer);
}

function serveWebSocket(socket: WebSocket, dispatch: Dispatch): void {
  const gone = new AbortController();
  const notify = (message: string) => (socket.bufferedAmount > MAX_BACKLOG_BYTES ? socket.terminate() : socket.send(message));
  socket.on('message', async (frame: Buffer) => {
    const answer = await dispatch(frame, { via: 'port', signal: gone.signal, notify });
    if (answer !== undefined) socket.send(answer);
  });
  // The library has closed the socket by then, with the code that says why.
  socket.on('error', () => gone.abort()).on('close', () => gone.abort());
}

export async function listenHttp(port: number, token: string, dispatch: Dispatch): Promise<{ port: number; close(): void }> {
  let sockets: Promise<WebSocketServer> | undefined;
  const server = createServer((request, response) => {
    serveRequest(request, response, token, dispatch).catch(() => response.destroy());
  });
  server.on('upgrade', async (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => socket.destroy());
    const [status, body] = refusalOf(request, token, 'GET /ws') ?? [];
    if (status)
      return void socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${JSON.stringify(body)}`);
    const handleProtocols = (offered: Set<string>) => offered.has(SUBPROTOCOL) && SUBPROTOCOL;
    sockets ??= import('ws').then(
      (ws) => new ws.WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES, handleProtocols }),
    );
    (await sockets).handleUpgrade(request, socket, head, (accepted) => serveWebSocket(accepted, dispatch));
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    if (systemCode(error) !== 'EADDRINUSE' && systemCode(error) !== 'EACCES') throw error;
    const why = systemCode(error) === 'EACCES' ? 'needs privileges' : 'is taken by another program';
    throw new SignalboxError(
      'port-taken',
      `Port ${port} ${why}.`,
      'Set `port` in config.toml, or SIGNALBOX_PORT. 0 picks a free one.',
    );
  }
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
