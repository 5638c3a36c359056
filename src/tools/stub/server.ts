// A scripted stand-in for the model APIs, on loopback, so that the real tools run with no account.
// `GET /prompts` is the ground truth of what reached a model; `GET /results` of what its tool calls returned.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';

/** One prompt as the model received it. */
export interface Arrival {
  prompt: string;
  /** The earlier prompts that came with it: the conversation's past, as the model sees it. */
  history: string[];
  conversation?: string | undefined;
  model?: string | undefined;
  role?: string | undefined;
  images?: number;
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  body: unknown;
  recordPrompt(arrival: Arrival): void;
  recordResult(text: string): void;
}

/** One vendor's API, as much of it as a tool needs. */
export interface Dialect {
  paths: RegExp;
  handle(exchange: Exchange): Promise<void>;
}

export interface Stub {
  url: string;
  close(): Promise<void>;
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

/** Calls `tick` four times a second for `seconds`, or until the tool hangs up. */
export async function trickle(response: ServerResponse, seconds: number, tick: (n: number) => void): Promise<void> {
  for (let n = 0; n < seconds * 4 && !response.destroyed; n++) {
    tick(n);
    await delay(250);
  }
}

export async function startStub(dialects: Dialect[]): Promise<Stub> {
  const prompts: (Arrival & { at: number })[] = [];
  const results: string[] = [];

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const raw = await buffer(request);
    const at = performance.timeOrigin + performance.now();
    const path = request.url?.split('?')[0] ?? '';
    if (path === '/prompts') return sendJson(response, 200, prompts);
    if (path === '/results') return sendJson(response, 200, results);
    const dialect = dialects.find(({ paths }) => paths.test(path));
    if (!dialect) return sendJson(response, 404, {});
    const text = (request.headers['content-encoding'] === 'gzip' ? gunzipSync(raw) : raw).toString();
    await dialect.handle({
      request,
      response,
      body: JSON.parse(text || '{}'),
      recordPrompt: (arrival) => prompts.push({ at, ...arrival }),
      recordResult: (result) => results.push(result),
    });
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error: Error) => response.destroy(error));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
