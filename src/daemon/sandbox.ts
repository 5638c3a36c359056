// A throwaway machine: a home, a project, the real tools and the scripted model, with an environment built from nothing.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { findHome } from '../protocol/home.js';
import { findTmux } from '../terminal/tmux.js';
import { isRunning } from '../tools/files.js';
import { SCRIPTING } from '../tools/stub/index.js';
import { type Arrival, startStub } from '../tools/stub/server.js';
import { system } from '../tools/system.js';
import type { Env } from '../tools/tool.js';

export interface RunOptions {
  env?: Env;
  cwd?: string;
  stdin?: string | Buffer;
}

/** The processes that have this folder as their home. */
const processesIn = (home: string) =>
  system.running().filter(({ pid }) => system.variables(pid).includes(`HOME=${home}`) && isRunning(pid));

/** `program` is the `signalbox` to run, and `tools` are executables by the name of their tool. */
export async function createSandbox(program: string, tools: Record<string, string>) {
  const root = realpathSync(mkdtempSync('/tmp/signalbox-sandbox-'));
  const [home, project, bin, tmp] = ['home', 'project', 'bin', 'tmp'].map((name) => join(root, name)) as [
    string,
    string,
    string,
    string,
  ];
  for (const dir of [home, project, bin, tmp]) mkdirSync(dir);
  const programs = { node: process.execPath, tmux: findTmux(process.env.PATH), signalbox: program };
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(bin, name));

  const stub = await startStub(Object.keys(tools).flatMap((name) => SCRIPTING[name]?.dialect() ?? []));
  const env: Env = { HOME: home, PATH: `${bin}:/usr/bin:/bin`, SHELL: '/bin/bash', TMPDIR: tmp, SIGNALBOX_PORT: '0' };
  for (const [name, path] of Object.entries(tools)) {
    symlinkSync(path, join(bin, name));
    Object.assign(env, SCRIPTING[name]?.prepare({ home, project, url: stub.url }));
  }

  function start(args: string[], options: RunOptions = {}) {
    const child = spawn(join(bin, 'signalbox'), args, { env: { ...env, ...options.env }, cwd: options.cwd ?? project });
    child.stdin.on('error', () => undefined).end(options.stdin);
    const done = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { child, done: done.then(([stdout, stderr, [code]]) => ({ code: code as number | null, stdout, stderr })) };
  }

  const tmux = (...args: string[]) =>
    spawnSync(programs.tmux, ['-u', '-N', '-S', findHome(env).tmuxSocket, ...args], {
      env: {},
      encoding: 'utf8',
    }).stdout.trimEnd();
  const ask = async <T>(path: string) => (await (await fetch(stub.url + path)).json()) as T;

  return {
    ...{ root, home, project, bin, env, url: stub.url, start, tmux },
    run: (args: string[], options?: RunOptions) => start(args, options).done,
    /** What the model has received: the judge of what arrived. */
    arrivals: () => ask<(Arrival & { at: number })[]>('/prompts'),
    results: () => ask<string[]>('/results'),

    /** Ends everything, and returns the command lines of the processes that had to be killed. */
    async close(): Promise<string[]> {
      await start(['daemon', 'stop']).done;
      tmux('kill-server');
      for (let check = 0; check < 200 && processesIn(home).length; check++) await delay(50);
      const leaked = processesIn(home).map(({ pid, argv }) => {
        process.kill(pid, 'SIGKILL');
        return argv.join(' ');
      });
      await stub.close();
      for (const path of [findHome(env).tmuxSocket, root]) rmSync(path, { recursive: true, force: true });
      return leaked;
    },
  };
}

export type Sandbox = Awaited<ReturnType<typeof createSandbox>>;
