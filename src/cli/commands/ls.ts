import { LOCAL_HOST } from '../../protocol/keys.js';
import { type Command, outcome } from '../command.js';
import { age, clip, printable, table } from '../style.js';
import { hostNote, paintState } from '../views.js';

export const ls: Command = {
  usage: 'ls',
  summary: 'List the sessions',
  examples: ['ls', 'ls --agent reviewer --json'],
  async run({ client, scope, env, terminal }) {
    const { sessions: all, hostErrors } = await client.call('sessions.survey', scope);
    // Said here, so that it is also said with --json, whose array has no room for it.
    terminal.say(printable(hostNote(hostErrors)));
    return outcome(all, {
      note: (sessions) => (sessions.length ? '' : 'No sessions. Start one with: signalbox run "your prompt"'),
      text(sessions, style) {
        const rows = sessions.map(({ address, host, state, stateSince, tool, queued, cwd, label, dialog }) => [
          ...[address, paintState(state, style), age(stateSince), tool, queued ? String(queued) : ''],
          host === LOCAL_HOST && env.HOME && `${cwd}/`.startsWith(`${env.HOME}/`) ? `~${cwd.slice(env.HOME.length)}` : cwd,
          [label, dialog && style.yellow(clip(dialog.text, 50))].filter(Boolean).join(' · '),
        ]);
        return rows.length
          ? table([['SESSION', 'STATE', 'FOR', 'TOOL', 'QUEUED', 'FOLDER', 'LABEL'].map(style.dim), ...rows])
          : '';
      },
    });
  },
};
