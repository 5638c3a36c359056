import type { Environment } from '../../protocol/home.js';
import { LOCAL_HOST } from '../../protocol/keys.js';
import type { Session } from '../../protocol/types.js';
import { autoBadge } from '../automation.js';
import { type Command, outcome } from '../command.js';
import { age, clip, printable, type Style, table } from '../style.js';
import { hostNote, paintState } from '../views.js';
import { watch } from '../watch.js';

const tableFor = (env: Environment) => (sessions: Session[], style: Style) => {
  const rows = sessions.map(({ address, host, state, stateSince, tool, queued, cwd, label, dialog, auto, verifying }) => [
    ...[address, paintState(state, style), age(stateSince), tool, queued ? String(queued) : ''],
    host === LOCAL_HOST && env.HOME && `${cwd}/`.startsWith(`${env.HOME}/`) ? `~${cwd.slice(env.HOME.length)}` : cwd,
    [auto && autoBadge(auto, style), verifying && style.blue('verifying'), label, dialog && style.yellow(clip(dialog.text, 50))]
      .filter(Boolean)
      .join(' · '),
  ]);
  return rows.length ? table([['SESSION', 'STATE', 'FOR', 'TOOL', 'QUEUED', 'FOLDER', 'LABEL'].map(style.dim), ...rows]) : '';
};

export const ls: Command<[], { watch?: boolean }> = {
  usage: 'ls',
  summary: 'List the sessions',
  options: [['--watch', 'keep the table up to date']],
  examples: ['ls', 'ls --agent reviewer --json', 'ls --watch'],
  async run(context, _args, options) {
    const { client, scope, env, terminal } = context;
    if (options.watch) return watch(context, tableFor(env));
    const { sessions: all, hostErrors } = await client.call('sessions.survey', scope);
    // Said here, so that it is also said with --json, whose array has no room for it.
    terminal.say(printable(hostNote(hostErrors)));
    return outcome(all, {
      note: (sessions) => (sessions.length ? '' : 'No sessions. Start one with: signalbox run "your prompt"'),
      text: tableFor(env),
    });
  },
};
