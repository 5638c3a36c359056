import { SignalboxError } from '../../protocol/errors.js';
import { shellWord } from '../../protocol/text.js';
import { type Command, outcome } from '../command.js';

export const attach: Command<[string]> = {
  usage: 'attach <key>',
  summary: "Open a session's live terminal; Ctrl-b d leaves it",
  examples: ['attach fix'],
  async run({ client, target, env }, [key]) {
    const session = await client.call('sessions.get', target(key));
    const { address, terminal, state } = session;
    if (state === 'stopped' || state === 'exited') {
      const hint = `Start it with \`signalbox restart ${shellWord(address)}\`.`;
      throw new SignalboxError('session-ended', `${address} ${state === 'exited' ? 'has exited' : `is ${state}`}.`, hint);
    }
    if (!process.stdin.isTTY) throw new SignalboxError('usage', 'attach needs a terminal.', 'In a script, use `signalbox peek`.');
    if (env.SIGNALBOX_SESSION === session.id) throw new SignalboxError('usage', `This is ${address} already.`);
    if (!terminal) {
      await (await import('../mirror.js')).mirror(client, address);
      return outcome(session);
    }
    client.close();
    const { spawnSync } = await import('node:child_process');
    // Without TMUX, it also attaches from inside another tmux.
    const { status, error } = spawnSync('tmux', ['-u', '-N', '-S', terminal.socket, 'attach', '-t', `=${terminal.session}`], {
      stdio: [0, 2, 2],
      env: { ...env, TMUX: undefined },
    });
    if (status !== 0)
      throw new SignalboxError(
        'tmux-failed',
        `tmux ended with ${error?.message ?? `exit code ${status}`}.`,
        'Run `signalbox doctor`.',
      );
    return outcome(session);
  },
};
