import { seeOff } from '../../client/dial.js';
import { localClient } from '../../client/socket.js';
import { asSignalboxError } from '../../protocol/errors.js';
import { LOCAL_HOST, parseHost } from '../../protocol/keys.js';
import type { DaemonStatus } from '../../protocol/types.js';
import { type Command, type Context, outcome } from '../command.js';

export const statusLine = ({ version, pid, url, socket }: DaemonStatus) =>
  `Signalbox ${version} runs as pid ${pid}, at ${url ? `${url} and ` : ''}${socket}`;

const isRemote = ({ scope: { host = LOCAL_HOST } }: Context) => parseHost(host) !== LOCAL_HOST;

/** Asks a daemon that runs already. It starts ours only to reach another host's. */
function askDaemon(context: Context, method: 'daemon.status' | 'daemon.stop'): Promise<DaemonStatus> {
  const client = localClient({ env: context.env, start: isRemote(context) });
  return client.call(method, { host: context.scope.host }).finally(() => client.close());
}

export const daemonStart: Command = {
  usage: 'daemon start',
  summary: 'Start the daemon in the background; a command that needs it does this too',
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
    const stop = () => askDaemon(context, 'daemon.stop');
    await (isRemote(context) ? stop() : seeOff(running.socket, stop));
    return outcome({ stopped: true, pid: running.pid }, { text: () => 'The daemon has stopped. Its sessions run on.' });
  },
};
