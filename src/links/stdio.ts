// A link through a command that runs `sh` on the other machine: ssh, docker exec, kubectl exec, wsl.exe.
// Everything else goes through its standard input, so no quoting depends on the command or on the remote user's shell.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Duplex } from 'node:stream';
import * as z from 'zod';
import { SignalboxError } from '../protocol/errors.js';
import { lineSplitter } from '../protocol/lines.js';
import { errorData } from '../protocol/schema.js';
import { bootstrapScript, MARK } from './bootstrap.js';
import { cannotConnect, type Dial } from './link.js';
import type { Parcel } from './parcel.js';

const report = z.union([
  z.object({ ready: z.literal(true) }),
  z.object({ needs: z.string().regex(/^\w+-\w+$/) }),
  z.object({ error: errorData }),
]);

/** BatchMode, since a daemon has nobody to ask: an unknown host key or a password prompt is an error. A lasting link forwards nothing. */
const SSH_OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=10',
  'ClearAllForwardings=yes',
  'RemoteCommand=none',
  'ForwardX11=no',
  'ForwardAgent=no',
];
const COMPLAINT_CHARACTERS = 600;

export function sshCommand(destination: string) {
  return {
    argv: ['ssh', '-T', ...SSH_OPTIONS.flatMap((option) => ['-o', option]), '--', destination, 'sh'],
    hint: `\`ssh ${destination}\` must log in without asking anything: accept its host key once, and use a key or an agent.`,
  };
}

/** The command is the user's own line of shell. */
export const execCommand = (command: string) => ({
  argv: ['/bin/sh', '-c', `${command.trim()} sh`],
  hint: `\`${command} sh\` must start a shell that reads its standard input, with no terminal.`,
});

function end(child: ChildProcess): void {
  for (const pipe of child.stdio) pipe?.destroy();
  try {
    if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGTERM');
  } catch {
    // It runs as another user, as under sudo, and ends with its input.
  }
}

export const stdioDial =
  ({ argv: [program = '', ...args], hint }: { argv: string[]; hint: string }, env: NodeJS.ProcessEnv, parcel: Parcel): Dial =>
  async (signal) => {
    const script = bootstrapScript(await parcel.name());
    signal.throwIfAborted();
    // What points at our own home must not reach the other daemon.
    const foreign = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('SIGNALBOX_')));
    const child = spawn(program, args, { env: foreign, cwd: env.HOME ?? '/', detached: true });
    await once(child, 'spawn').catch((error) => {
      throw cannotConnect(`Cannot run ${program}: ${error.message}.`, 'Check that it is installed.');
    });
    const stream = new Duplex({
      read: () => void child.stdout.resume(),
      write: (bytes, _encoding, written) => void child.stdin.write(bytes, written),
      destroy(error, destroyed) {
        end(child);
        destroyed(error);
      },
    });
    let complaint = '';
    child.stderr.on('data', (data) => {
      complaint = (complaint + data).slice(-COMPLAINT_CHARACTERS);
    });
    // A write to a command that has ended fails, and its exit says why.
    child.stdin.on('error', () => undefined).write(script);

    return new Promise((resolve, reject) => {
      const fail = (error: unknown) => {
        reject(error);
        stream.destroy();
      };
      function hear(line: Buffer): void {
        // A login shell may print anything first.
        const [, text] = line.toString().split(MARK);
        if (text === undefined) return;
        const said = report.parse(JSON.parse(text));
        if ('error' in said) fail(new SignalboxError('host-not-ready', said.error.message, said.error.hint));
        else if ('needs' in said) parcel.pack(said.needs).then((packed) => child.stdin.write(`${packed}\n`), fail);
        else {
          child.stdout.off('data', onData).on('data', (bytes) => stream.push(bytes) || child.stdout.pause());
          resolve(stream);
        }
      }
      const split = lineSplitter(hear, { maxBytes: 65_536, onOverflow: () => undefined });
      const onData = (bytes: Buffer) => {
        try {
          split(bytes);
        } catch {
          fail(cannotConnect('What answered there is not Signalbox.', hint));
        }
      };
      child.stdout.on('data', onData);
      if (signal.aborted) fail(signal.reason);
      signal.addEventListener('abort', () => fail(signal.reason));
      // Not 'close': a master connection that ssh leaves behind keeps the pipes open.
      child.on('exit', (code, killedBy) =>
        setImmediate(() => fail(cannotConnect(complaint.trim() || `The command ended with ${code ?? killedBy}.`, hint))),
      );
    });
  };
