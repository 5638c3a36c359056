import { fileURLToPath } from 'node:url';
import { type ErrorData, SignalboxError } from '../protocol/errors.js';
import { type Environment, findHome } from '../protocol/home.js';
import { lineSplitter } from '../protocol/lines.js';
import type { Caller, Method } from '../protocol/methods.js';
import { Client, type OpenLink } from './client.js';
import { dial } from './dial.js';

export interface LocalOptions {
  /** Says where the home is, and is what new sessions get. By default, this process's. */
  env?: Environment;
  /** Whether to start the daemon if none runs. By default, yes. */
  start?: boolean;
}

async function startDaemon(env: Environment): Promise<void> {
  const { spawn } = await import('node:child_process');
  const program = fileURLToPath(new URL('daemon.js', import.meta.url));
  const child = spawn(process.execPath, [program], { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let complaint = '';
  child.stderr.on('data', (data) => {
    complaint += data;
  });
  const { error } = await new Promise<{ error?: ErrorData }>((resolve, reject) => {
    child.stdout.on(
      'data',
      lineSplitter((line) => resolve(JSON.parse(line.toString()))),
    );
    child.on('error', reject).on('close', () => {
      reject(
        new SignalboxError(
          'daemon-unavailable',
          `The daemon ended as it started. ${complaint.trim()}`.trim(),
          'Try `signalbox serve`.',
        ),
      );
    });
  }).finally(() => {
    for (const stream of child.stdio) stream?.destroy();
    child.unref();
  });
  if (error) throw new SignalboxError(error.code, error.message, error.hint);
}

function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    throw new SignalboxError('folder-not-found', 'The current folder has been deleted.', 'Change to another one.');
  }
}

export function localClient({ env = process.env, start = true }: LocalOptions = {}): Client {
  const openLink: OpenLink = async ({ onMessage, onClose }, again) => {
    const path = findHome(env).socket;
    // A subscription waits for a daemon to return. It does not bring back one that was stopped.
    const socket = (await dial(path)) ?? (start && !again ? await startDaemon(env).then(() => dial(path)) : undefined);
    if (!socket)
      throw new SignalboxError('daemon-unavailable', 'The daemon is not running.', 'Start it with `signalbox daemon start`.');
    socket.on(
      'data',
      lineSplitter((line) => onMessage(line.toString())),
    );
    socket.on('error', () => socket.destroy()).on('close', onClose);
    return { send: (message) => socket.write(`${message}\n`), close: () => socket.destroy() };
  };
  const callerFor = (method: Method): Caller => ({
    session: env.SIGNALBOX_SESSION,
    cwd: method === 'sessions.create' ? currentFolder() : undefined,
    env: /^(sessions\.create|agents\.|history\.|hosts\.add)/.test(method) ? (env as Caller['env']) : undefined,
  });
  return new Client(openLink, callerFor);
}
