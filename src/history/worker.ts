// The daemon's end of the index's process, which it starts when there is something to ask.
import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { type ErrorData, SignalboxError } from '../protocol/errors.js';
import type { IndexStatus } from '../protocol/types.js';
import type { Operations, Request } from './service.js';

export type Answer<Name extends keyof Operations> = { result: ReturnType<Operations[Name]>; index: IndexStatus };
type Reply = { id: number; idle?: boolean; error?: ErrorData };

export class Worker {
  private running: { child: ChildProcess; calls: Map<number, (reply: Reply) => void> } | undefined;
  private lastId = 0;

  constructor(readonly path: string) {}

  private start() {
    const program = fileURLToPath(new URL('history.js', import.meta.url));
    const child = fork(program, [this.path], {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      execArgv: ['--max-semi-space-size=8'],
      serialization: 'advanced',
    });
    const running = { child, calls: new Map<number, (reply: Reply) => void>() };
    child.on('message', (reply: Reply) =>
      reply.idle ? running.calls.size || this.close() : running.calls.get(reply.id)?.(reply),
    );
    const ended = () => {
      if (this.running === running) this.running = undefined;
      const error = new SignalboxError(
        'internal',
        "The index's process ended before it answered.",
        'Try again: it goes on where it was.',
      );
      for (const [id, settle] of running.calls) settle({ id, error });
    };
    child.on('error', ended).on('exit', ended);
    return running;
  }

  ask<Name extends keyof Operations>(
    options: Omit<Request, 'name' | 'args'>,
    name: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<Answer<Name>> {
    this.running ??= this.start();
    const { child, calls } = this.running;
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      calls.set(id, ({ error, ...answer }) => {
        calls.delete(id);
        if (error) reject(new SignalboxError(error.code, error.message, error.hint));
        else resolve(answer as Reply & Answer<Name>);
      });
      child.send({ id, request: { ...options, name, args } });
    });
  }

  close(): void {
    if (this.running?.child.connected) this.running.child.disconnect();
    this.running = undefined;
  }
}
