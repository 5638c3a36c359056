// Runs the daemon as this process.
import type { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { dial } from '../client/dial.js';
import { STARTED } from '../loader/cache.js';
import { asSignalboxError } from '../protocol/errors.js';
import { findHome, type Home } from '../protocol/home.js';
import type { DaemonStatus } from '../protocol/types.js';
import type { Env } from '../tools/tool.js';
import { type Daemon, startDaemon } from './daemon.js';
import { keepYoungGenerationSmall, useOptimiser } from './engine.js';
import { startService } from './service.js';

/** Another process's file lock gives no event when it is released, so a loser of the race asks again. */
const RIVAL_CHECKS = { count: 300, everyMs: 50 };

/** A service that has not answered by then is failing, and a daemon of our own will say why. */
const SERVICE_CHECKS = 100;

async function run(daemon: Daemon): Promise<never> {
  process.chdir('/');
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, daemon.stop);
  // What is stored is safe at any moment, and the next command starts a daemon whose state is known.
  process.on('uncaughtException', (error) => {
    daemon.log('crashed', { stack: error.stack });
    process.exit(1);
  });
  (process as EventEmitter).emit(STARTED);
  useOptimiser(false);
  keepYoungGenerationSmall();
  await daemon.stopped;
  process.exit(0);
}

/** In the foreground, until a signal or `daemon stop`. */
export async function serve(env: Env, onReady: (status: DaemonStatus) => void): Promise<never> {
  const daemon = await startDaemon(findHome(env), env);
  onReady(daemon.status);
  return run(daemon);
}

const answers = async (home: Home) => (await dial(home.socket).catch(() => undefined))?.destroy();

/** Undefined if another daemon answers. One that holds the lock in silence is starting or stopping, and is waited for. */
async function startUnlessRunning(env: Env): Promise<Daemon | undefined> {
  const home = findHome(env);
  for (let left = (await startService(env)) ? SERVICE_CHECKS : 0; left > 0; left--, await delay(RIVAL_CHECKS.everyMs))
    if (await answers(home)) return undefined;
  for (let check = 0; ; check++) {
    try {
      return await startDaemon(home, env);
    } catch (error) {
      if (asSignalboxError(error).code !== 'daemon-running' || check === RIVAL_CHECKS.count) throw error;
    }
    await delay(RIVAL_CHECKS.everyMs);
    if (await answers(home)) return undefined;
  }
}

/** For a client that found no daemon. It prints one line: `{}` once some daemon answers, or `{"error": …}`. */
export async function serveOnDemand(env: Env): Promise<void> {
  // The client may have gone by the time we have something to tell it.
  process.stdout.on('error', () => undefined);
  const tell = (outcome: object) => new Promise((resolve) => process.stdout.write(`${JSON.stringify(outcome)}\n`, resolve));
  try {
    const daemon = await startUnlessRunning(env);
    await tell({});
    if (daemon) await run(daemon);
  } catch (error) {
    await tell({ error: asSignalboxError(error) });
    process.exit(1);
  }
}
