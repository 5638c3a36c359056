// One long-lived tmux control client: commands go in, their output and tmux's notifications come out.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { SignalboxError } from '../protocol/errors.js';
import { lineSplitter } from '../protocol/lines.js';
import { bufferLines } from './capture.js';

export type Command = readonly string[];

/** tmux ran the command and said no. */
export class TmuxRefusal extends SignalboxError {
  constructor(
    why: string,
    /** Of the commands before it. */
    readonly output: string[],
  ) {
    super('tmux-failed', `tmux refused a command: ${why}.`, 'Run `signalbox doctor`.');
  }
}

/** The connection ended, so whether the command ran is not known. */
export class TmuxLost extends SignalboxError {
  constructor(why: string) {
    super('tmux-failed', `The connection to tmux ended${why && `: ${why}`}.`, 'Try again, or run `signalbox doctor`.');
  }
}

export const unlessRefused = <T>(request: Promise<T>) =>
  request.catch((error) => {
    if (error instanceof TmuxRefusal) return undefined;
    throw error;
  });

const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
const quote = (word: string) => `"${word.replace(/[\\"$~\x00-\x1f\x7f]/g, octal)}"`;

/** Undoes the escapes in which tmux prints a pane's bytes. */
export const unescaped = (text: string) =>
  text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));

/** Commands in tmux's own syntax, every word quoted. */
export const script = (...commands: Command[]) => commands.map((command) => command.map(quote).join(' ')).join(' ; ');

interface Request {
  /** Those that have yet to be answered. */
  commands: Command[];
  output: string[];
  refusal?: string;
  onRun: (() => void) | undefined;
  resolve(output: string[]): void;
  reject(error: Error): void;
}

export class Control {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly requests: Request[] = [];
  /** One line can give any number of output blocks, so each request ends by printing this. */
  private readonly sentinel = randomUUID();
  private block: { guard: string; lines: string[] } | undefined;
  private lost: TmuxLost | undefined;
  readonly closed: Promise<void>;
  escapesBuffers = false;

  constructor(
    executable: string,
    args: string[],
    /** Gets latin1, since a pane's output may stop inside a character. */
    private readonly notify: (line: string) => void,
  ) {
    // Whatever environment starts the server reaches every pane, so it gets none.
    this.child = spawn(executable, args, { env: {}, cwd: '/', detached: true });
    let complaint = '';
    this.child.stdout.on(
      'data',
      lineSplitter((line) => this.read(line.toString(this.block ? 'utf8' : 'latin1'))),
    );
    this.child.stderr.on('data', (data) => {
      complaint += data;
    });
    // tmux may run what it reads here ahead of the command that attaches the client, so that one's answer comes first.
    this.child.stdin.on('error', () => this.child.kill()).cork();
    this.closed = new Promise((resolve) => {
      const end = (why: string) => {
        this.lost ??= new TmuxLost(why.trim());
        for (const request of this.requests.splice(0)) request.reject(this.lost);
        for (const stream of this.child.stdio) stream?.destroy();
        resolve();
      };
      // Not 'close': the server holds copies of the client's pipes.
      this.child.on('error', (error) => end(error.message)).on('exit', () => setImmediate(() => end(complaint)));
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** Runs the commands with nothing between them, stopping at the first that fails. */
  run(...commands: Command[]): Promise<string[]> {
    return this.request(commands);
  }

  /** `onRun` is called between the notifications from before the commands ran and those from after. */
  request(commands: Command[], onRun?: () => void): Promise<string[]> {
    if (this.lost) return Promise.reject(this.lost);
    return new Promise((resolve, reject) => {
      this.requests.push({ commands: [...commands], output: [], onRun, resolve, reject });
      this.child.stdin.write(`${commands.length ? `${script(...commands)}\n` : ''}display -p ${this.sentinel}\n`);
    });
  }

  private read(line: string): void {
    const { block } = this;
    if (!block) {
      if (line.startsWith('%begin ')) this.block = { guard: line.slice('%begin '.length), lines: [] };
      else this.notify(line);
    } else if (line === `%end ${block.guard}` || line === `%error ${block.guard}`) {
      this.block = undefined;
      // The last field is 0 for what this client did not type: its own attach, and hooks.
      if (block.guard.endsWith(' 0')) this.child.stdin.uncork();
      else this.answer(block.lines, line.startsWith('%error'));
    } else {
      block.lines.push(line);
    }
  }

  private answer(lines: string[], failed: boolean): void {
    const request = this.requests[0];
    if (!request) return;
    request.onRun?.();
    request.onRun = undefined;
    const [name] = request.commands.shift() ?? [];
    if (failed) request.refusal = lines.join(' ');
    else if (lines[0] !== this.sentinel)
      request.output = request.output.concat(name === 'show-buffer' ? bufferLines(lines, this.escapesBuffers) : lines);
    else {
      this.requests.shift();
      if (request.refusal === undefined) request.resolve(request.output);
      else request.reject(new TmuxRefusal(request.refusal, request.output));
    }
  }

  close(): Promise<void> {
    this.child.stdin.end();
    return this.closed;
  }
}
