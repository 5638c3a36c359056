// No argument of the tool forks a conversation. Its server does, and is run over stdio for that one request.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { SignalboxError } from '../../protocol/errors.js';
import { parseObject } from '../files.js';
import type { Launch } from '../tool.js';

const DEADLINE_MS = 60_000;

interface Response {
  id?: number;
  result?: { sessionId?: string };
  error?: { message?: string };
}

/** Returns the id of the copy. */
export async function forkConversation({ executable, cwd, env }: Launch, from: string): Promise<string> {
  const args = ['--headless', '--stdio', '--no-auto-update'];
  // In a group of its own, since a signal to npm's loader does not reach the program that it runs.
  const server = spawn(executable, args, { cwd, env: env(), stdio: ['pipe', 'pipe', 'ignore'], detached: true });
  const timer = setTimeout(() => server.pid && process.kill(-server.pid, 'SIGKILL'), DEADLINE_MS);
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'sessions.fork', params: { sessionId: from } });
  let output = '';
  const response = () =>
    output
      .split(/Content-Length: \d+\r\n\r\n/)
      .map((body) => parseObject<Response>(body))
      .find((message) => message?.id === 1);
  server.stdout.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    if (response()) server.stdin.end();
  });
  server.stdin.on('error', () => undefined).write(`Content-Length: ${Buffer.byteLength(request)}\r\n\r\n${request}`);
  await once(server, 'close').finally(() => clearTimeout(timer));

  const { result, error } = response() ?? {};
  if (result?.sessionId) return result.sessionId;
  const message = `copilot did not fork the conversation ${from}: ${error?.message ?? 'it gave no answer'}.`;
  throw new SignalboxError('launch-failed', message, 'Attach to the parent, and try /fork there.');
}
