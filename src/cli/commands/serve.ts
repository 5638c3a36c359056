import { asSignalboxError } from '../../protocol/errors.js';
import type { Command } from '../command.js';
import { printable, toJson } from '../style.js';
import { daemonStop, statusLine } from './daemon.js';
import { open as openCommand, openWebApp } from './open.js';

export const serve: Command<[], { json?: boolean; replace?: boolean; open?: boolean }> = {
  usage: 'serve',
  summary: 'Run the daemon in the foreground',
  options: [
    ['--replace', 'first stop the daemon that runs, if one does'],
    ['--open', 'then open the web app; if a daemon runs already, only that'],
  ],
  examples: ['serve'],
  local: true,
  async run(context, _args, { json, replace, open }) {
    const { env, terminal } = context;
    if (replace) await daemonStop.run(context, [] as never, {} as never);
    const daemon = await import('../../daemon/serve.js');
    process.removeAllListeners('SIGINT');
    const serving = daemon.serve(env as Record<string, string>, (status) => {
      process.stdout.write(`${json ? toJson(status) : statusLine(printable(status))}\n`);
      if (open) void openWebApp(context).then(terminal.say.bind(terminal), (error) => terminal.say(error.message));
      terminal.say(
        json ? '' : 'In another terminal, try: signalbox run "your prompt"\nCtrl-C stops the daemon. Sessions run on.',
      );
    });
    return serving.catch((error) =>
      open && asSignalboxError(error).code === 'daemon-running' ? openCommand.run(context, [], {}) : Promise.reject(error),
    );
  },
};
