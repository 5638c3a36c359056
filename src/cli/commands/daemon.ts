import { once } from 'node:events';
import { connect } from 'node:net';
import { localClient } from '../../client/socket.js';
import { asSignalboxError } from '../../protocol/errors.js';
import type { DaemonStatus } from '../../protocol/types.js';
import { type Command, type Context, outcome } from '../command.js';

export const statusLine = ({ version, pid, url, socket }: DaemonStatus) =>
  `Signalbox ${version} runs as pid ${pid}, at ${url} and ${socket}`;

/** Asks a daemon that runs already, and starts none. */
function askDaemon({ env, scope: { host } }: Context, method: 'daemon.status' | 'daemon.stop'): Promise<DaemonStatus> {
  const client = localClient({ env, start: false });
  return client.call(method, { host }).finally(() => client.close());
}

export const daemonStart: Command = {
  usage: 'daemon start',
  summary: 'Start the daemon in the background; any command does this if need be',
  examples: ['daemon start'],
  run: async ({ client, scope: { host } }) => outcome(await client.call('daemon.status', { host }), { text: statusLine }),
};

export const daemonStatus: Command = {
  usage: 'daemon status',
  summary: 'Say whether the daemon runs, and where',
  examples: ['daemon status --json'],
  run: async (context) => outcome(await askDaemon(context, 'daemon.status'), { text: statusLine }),
};

export const daemonStop: Command = {
  usage: 'daemon stop',
  summary: 'Stop the daemon; the sessions run on',
  examples: ['daemon stop'],
  async run(context) {
    const running = await askDaemon(context, 'daemon.status').catch((error) => {
      if (asSignalboxError(error).code !== 'daemon-unavailable') throw error;
    });
    if (!running) return outcome({ stopped: false, pid: null }, { text: () => 'The daemon was not running.' });
    // This connection closes when the daemon's process has ended.
    const witness = connect(running.socket).resume();
    const ended = once(witness, 'close').catch(() => undefined);
    await askDaemon(context, 'daemon.stop');
    await ended;
    return outcome({ stopped: true, pid: running.pid }, { text: () => 'The daemon has stopped. Its sessions run on.' });
  },
};
