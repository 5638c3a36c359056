import { autoBadge } from '../automation.js';
import { type Command, outcome } from '../command.js';
import { age, clip, table } from '../style.js';
import { paintState } from '../views.js';

export const ls: Command = {
  usage: 'ls',
  summary: 'List the sessions',
  examples: ['ls', 'ls --agent reviewer --json'],
  run: async ({ client, scope, env }) =>
    outcome(await client.call('sessions.list', scope), {
      note: (sessions) => (sessions.length ? '' : 'No sessions. Start one with: signalbox run "your prompt"'),
      text(sessions, style) {
        const rows = sessions.map(({ address, state, stateSince, tool, queued, cwd, label, dialog, auto }) => [
          ...[address, paintState(state, style), age(stateSince), tool, queued ? String(queued) : ''],
          env.HOME && `${cwd}/`.startsWith(`${env.HOME}/`) ? `~${cwd.slice(env.HOME.length)}` : cwd,
          [auto && autoBadge(auto, style), label, dialog && style.yellow(clip(dialog.text, 50))].filter(Boolean).join(' · '),
        ]);
        return rows.length
          ? table([['SESSION', 'STATE', 'FOR', 'TOOL', 'QUEUED', 'FOLDER', 'LABEL'].map(style.dim), ...rows])
          : '';
      },
    }),
};
