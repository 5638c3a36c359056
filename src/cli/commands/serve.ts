import type { Command } from '../command.js';
import { printable, toJson } from '../style.js';
import { statusLine } from './daemon.js';

export const serve: Command<[], { json?: boolean }> = {
  usage: 'serve',
  summary: 'Run the daemon in the foreground',
  examples: ['serve'],
  async run({ env, terminal }, _args, { json }) {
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
