import type { Environment } from '../../protocol/home.js';
import type { Session } from '../../protocol/types.js';
import { type Command, outcome } from '../command.js';
import { age, clip, type Style, table } from '../style.js';
import { paintState } from '../views.js';
import { watch } from '../watch.js';

const tableFor = (env: Environment) => (sessions: Session[], style: Style) => {
  const rows = sessions.map(({ address, state, stateSince, tool, queued, cwd, label, dialog }) => [
    ...[address, paintState(state, style), age(stateSince), tool, queued ? String(queued) : ''],
    env.HOME && `${cwd}/`.startsWith(`${env.HOME}/`) ? `~${cwd.slice(env.HOME.length)}` : cwd,
    [label, dialog && style.yellow(clip(dialog.text, 50))].filter(Boolean).join(' · '),
  ]);
  return rows.length ? table([['SESSION', 'STATE', 'FOR', 'TOOL', 'QUEUED', 'FOLDER', 'LABEL'].map(style.dim), ...rows]) : '';
};

export const ls: Command<[], { watch?: boolean }> = {
  usage: 'ls',
  summary: 'List the sessions',
  options: [['--watch', 'keep the table up to date']],
  examples: ['ls', 'ls --agent reviewer --json', 'ls --watch'],
  async run(context, _args, options) {
    const { client, scope, env } = context;
    if (options.watch) return watch(context, tableFor(env));
    return outcome(await client.call('sessions.list', scope), {
      note: (sessions) => (sessions.length ? '' : 'No sessions. Start one with: signalbox run "your prompt"'),
      text: tableFor(env),
    });
  },
};
