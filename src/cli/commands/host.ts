import type { Host } from '../../protocol/types.js';
import { type Command, outcome } from '../command.js';
import { age, clip, table } from '../style.js';
import { hostNote, paintState } from '../views.js';

const trouble = (hosts: Host[]) => hostNote(hosts.flatMap(({ name, error }) => (error ? [{ host: name, error }] : [])));

export const hostAdd: Command<[string, string | undefined], { label?: string; ssh?: string; exec?: string; nats?: string }> = {
  usage: 'host add <name> [link]',
  summary: 'Reach another machine from here; with a name that is known, renew its credential',
  options: [
    ['--label <text>', 'what messages call it'],
    ['--ssh <destination>', 'through OpenSSH, installing Signalbox there'],
    ['--exec <command>', 'through a command that can run `sh` there, installing Signalbox there'],
    ['--nats <url>', 'through a NATS server: the link of `pair --via nats`'],
  ],
  examples: [
    `host add build --label "Build box" --ssh me@build.example`,
    'host add box --exec "docker exec -i box"',
    'host add lab LINK',
  ],
  async run({ client, terminal, scope: { host } }, [name, link], { label, ssh, exec, nats }) {
    terminal.progress(`connecting to ${name}…`);
    return outcome(await client.call('hosts.add', { host, name, label, link, ssh, exec, nats }), {
      text: ({ label, state, version }, style) =>
        `${label} is ${paintState(state, style)}${version ? `, with Signalbox ${version}` : ''}`,
      note: (added) => trouble([added]) || `Try: signalbox run --host ${added.name} "your prompt"`,
    });
  },
};

export const hostLs: Command = {
  usage: 'host ls',
  summary: 'List the other hosts',
  examples: ['host ls'],
  async run({ client, scope: { host } }) {
    // This gives each host its chance to answer, so that the states are fresh.
    if (host === undefined) await client.call('sessions.survey');
    return outcome(await client.call('hosts.list', { host }), {
      note: (hosts) =>
        hosts.length ? trouble(hosts) : 'No other hosts. Add one with: signalbox host add NAME --ssh DESTINATION',
      text(hosts, style) {
        const rows = hosts.map(({ name, label, state, stateSince, version, link, destination }) => [
          ...[name, paintState(state, style), age(stateSince), version ?? '', link, clip(destination, 50)],
          label === name ? '' : label,
        ]);
        return rows.length ? table([['HOST', 'STATE', 'FOR', 'VERSION', 'LINK', 'TO', 'LABEL'].map(style.dim), ...rows]) : '';
      },
    });
  },
};

export const hostRm: Command<[string]> = {
  usage: 'host rm <name>',
  summary: 'Forget a host; its sessions run on',
  examples: ['host rm build'],
  run: async ({ client, scope: { host } }, [name]) =>
    outcome(await client.call('hosts.delete', { host, name }), {
      text: ({ label }) => `Forgot ${label}. Its sessions run on.`,
      note: ({ revoked }) => (revoked ? '' : 'It could not be told. Revoke our credential there, with `signalbox device rm`.'),
    }),
};
