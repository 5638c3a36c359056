import { SignalboxError } from '../../protocol/errors.js';
import { LOCAL_HOST } from '../../protocol/keys.js';
import type { Command } from '../command.js';
import { printable, toJson } from '../style.js';
import { statusLine } from './daemon.js';

export const serve: Command<[], { json?: boolean }> = {
  usage: 'serve',
  summary: 'Run the daemon in the foreground',
  examples: ['serve'],
  async run({ env, terminal, scope }, _args, { json }) {
    if (scope.host && scope.host !== LOCAL_HOST)
      throw new SignalboxError('usage', 'serve runs a daemon on this machine only.', 'Leave --host out.');
    const daemon = await import('../../daemon/serve.js');
    process.removeAllListeners('SIGINT');
    return daemon.serve(env as Record<string, string>, (status) => {
      process.stdout.write(`${json ? toJson(status) : statusLine(printable(status))}\n`);
      terminal.say(
        json ? '' : 'In another terminal, try: signalbox run "your prompt"\nCtrl-C stops the daemon. Sessions run on.',
      );
    });
  },
};
