import { type Command, outcome } from '../command.js';
import { table } from '../style.js';

export const agentLs: Command = {
  usage: 'agent ls',
  summary: 'List the agents of config.toml',
  examples: ['agent ls'],
  run: async ({ client, scope: { host } }) =>
    outcome(await client.call('agents.list', { host }), {
      note: ([first], style) =>
        first?.configError ? `${style.yellow('warning:')} ${first.configError}\nThe last good config is in force.` : '',
      text(agents, style) {
        const rows = agents.map(({ id, tool, model, roleHash, cwd, sessions }) =>
          [id, tool, model, roleHash?.slice(0, 12), String(sessions), cwd].map((cell) => cell ?? ''),
        );
        return table([['AGENT', 'TOOL', 'MODEL', 'ROLE', 'SESSIONS', 'FOLDER'].map(style.dim), ...rows]);
      },
    }),
};
