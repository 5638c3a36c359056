// Running git, with arguments that stay text and an environment that cannot point it at another repository.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SignalboxError, systemCode } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';

/** A daemon that a git hook started has these. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|DIFF_OPTS|\w*OBJECT_DIRECTOR(Y|IES)|\w+_PATHSPECS)$/;
/** More than this is not read. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

interface Options {
  env?: Environment;
  signal?: AbortSignal | undefined;
}

export class Git {
  private readonly env: Environment;

  constructor(env: Environment) {
    const kept = Object.entries(env).filter(([name]) => !REDIRECTS.test(name));
    // Without optional locks, a command that only reads does not refresh the index.
    this.env = { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0' };
  }

  async attempt(dir: string, args: string[], { env, signal }: Options = {}) {
    const child = spawn('git', ['-C', dir, ...args], { env: { ...this.env, ...env }, signal, stdio: ['ignore', 'pipe', 'pipe'] });
    const chunks: Buffer[] = [];
    let size = 0;
    // With no file descriptor left, it has no streams, and its error follows.
    child.stdout?.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) child.stdout.destroy();
    });
    const [[code], said] = await Promise.all([once(child, 'close'), child.stderr ? text(child.stderr) : '']).catch((error) => {
      if (signal?.aborted) throw new SignalboxError('cancelled', 'The caller has gone.');
      if (systemCode(error) !== 'ENOENT') throw error;
      throw new SignalboxError('git-failed', "git is not installed, or not on the daemon's PATH.", 'Install it.');
    });
    const cut = size > MAX_OUTPUT_BYTES;
    const reason = said
      .trim()
      .replace(/^(fatal|error): /gm, '')
      .slice(-2000);
    const failure = code === 0 || cut ? undefined : new SignalboxError('git-failed', `git failed in ${dir}: ${reason}`);
    return { output: Buffer.concat(chunks).toString(), code: code as number | null, cut, failure };
  }

  /** Its output, less the last line end. */
  async run(dir: string, ...args: string[]): Promise<string> {
    const { output, failure } = await this.attempt(dir, args);
    if (failure) throw failure;
    return output.replace(/\n$/, '');
  }

  /** For a question that git answers with no by exiting with 1. */
  async ask(dir: string, ...args: string[]): Promise<string | undefined> {
    const { output, code, failure } = await this.attempt(dir, args);
    if (failure && code !== 1) throw failure;
    return failure ? undefined : output.replace(/\n$/, '');
  }

  commitOf(dir: string, revision: string): Promise<string | undefined> {
    return this.ask(dir, 'rev-parse', '--quiet', '--verify', `${revision}^{commit}`);
  }

  /** `dir` may be a checkout or its git folder. */
  async branchOf(dir: string): Promise<string | null> {
    return (await this.ask(dir, 'symbolic-ref', '--quiet', 'HEAD'))?.replace(/^refs\/heads\//, '') ?? null;
  }

  /** The checkout that holds a folder: its top, its own git folder, and the one that it shares with the others. */
  async checkoutOf(dir: string): Promise<{ top: string; gitDir: string; commonDir: string }> {
    const { output, failure } = await this.attempt(dir, [
      ...['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'],
    ]);
    if (failure) throw new SignalboxError('not-a-repository', failure.message, 'It needs a folder in a git checkout.');
    const [top = '', gitDir = '', commonDir = ''] = output.split('\n');
    return { top, gitDir, commonDir };
  }
}
