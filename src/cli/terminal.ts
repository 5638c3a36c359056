// The person at the other end, if there is one: a progress line and questions, both on stderr.
import { SignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import { clip, printable, type Style, styleFor } from './style.js';

export class Terminal {
  private showing = false;
  /** Printed if Ctrl-C ends the command. */
  onInterrupt = '';

  constructor(
    private readonly env: Environment,
    private readonly json: boolean,
  ) {}

  get style(): Style {
    return styleFor(process.stderr, this.env);
  }

  get showsProgress(): boolean {
    return process.stderr.isTTY && this.env.TERM !== 'dumb';
  }

  get interactive(): boolean {
    return !this.json && process.stdin.isTTY && process.stderr.isTTY;
  }

  /** Replaces the progress line; with no text, removes it. */
  progress(text = ''): void {
    if (!(text || this.showing) || !this.showsProgress) return;
    process.stderr.write(`\r\x1b[K${this.style.dim(clip(printable(text), (process.stderr.columns || 80) - 1))}`);
    this.showing = text !== '';
  }

  /** The text must be printable already. */
  say(text: string): void {
    this.progress();
    if (text) process.stderr.write(`${text}\n`);
  }

  /** One line of input; undefined if `signal` aborts first or the input ends. */
  async ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
    this.progress();
    const { createInterface } = await import('node:readline');
    const lines = createInterface({ input: process.stdin, output: process.stderr, signal, prompt: question });
    return new Promise<string | undefined>((resolve) => {
      lines.on('line', (line) => resolve(line.trim())).on('close', () => resolve(undefined));
      lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT')).prompt();
    }).finally(() => lines.close());
  }

  async confirm(question: string): Promise<void> {
    if (/^y(es)?$/i.test((await this.ask(`${printable(question)} [y/N] `)) ?? '')) return;
    throw new SignalboxError('cancelled', 'Nothing was done.');
  }
}
