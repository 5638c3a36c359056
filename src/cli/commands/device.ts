import { InvalidArgumentError } from 'commander';
import type { Params } from '../../protocol/methods.js';
import { type Command, outcome } from '../command.js';
import { age, table } from '../style.js';

const WAYS = ['publicUrl', 'listen', 'nats', 'loopback'];

function way(text: string): string {
  if (WAYS.includes(text)) return text;
  throw new InvalidArgumentError(`Give one of ${WAYS.join(', ')}.`);
}

export const pair: Command<[], Pick<Params<'devices.pair'>, 'via'>> = {
  usage: 'pair',
  summary: 'Print a one-time link that lets a phone, a browser or another host in',
  options: [[`--via <${WAYS.join('|')}>`, 'where the link points (default: the first that config.toml sets)', way]],
  examples: ['pair', 'pair --via nats'],
  async run({ client, terminal, scope: { host } }, _args, { via }) {
    const invitation = await client.call('devices.pair', { host, via });
    const forBrowsers = invitation.link.startsWith('http');
    const code =
      terminal.interactive && forBrowsers ? (await import('uqr')).renderUnicodeCompact(invitation.link, { border: 2 }) : '';
    return outcome(invitation, {
      text: ({ link }) => link,
      note: ({ reachable }, style) =>
        [
          // White on black whatever the terminal's colours, since a camera may not read it the other way round.
          code.replace(/.+/g, style.whiteOnBlack),
          `It works once, for 10 minutes, and gives full control. ${forBrowsers ? 'Open it in a browser, or on' : 'On'} another host run:`,
          '  signalbox host add NAME LINK',
          !reachable &&
            `Only ${host ?? 'this machine'} can open it. For others, set \`listen\`, \`publicUrl\` or [nats] in its config.toml: see docs/hosts.md.`,
        ]
          .filter(Boolean)
          .join('\n'),
    });
  },
};

export const deviceLs: Command = {
  usage: 'device ls',
  summary: 'List the browsers and hosts that are paired with this one',
  examples: ['device ls'],
  run: async ({ client, scope: { host } }) =>
    outcome(await client.call('devices.list', { host }), {
      note: (devices) => (devices.length ? '' : 'No devices. Pair one with: signalbox pair'),
      text(devices, style) {
        const rows = devices.map(({ id, kind, connected, lastSeenAt, pairedAt, name }) => [
          id,
          kind,
          connected ? style.green('now') : `${age(lastSeenAt)} ago`,
          `${age(pairedAt)} ago`,
          name,
        ]);
        return rows.length ? table([['DEVICE', 'KIND', 'SEEN', 'PAIRED', 'NAME'].map(style.dim), ...rows]) : '';
      },
    }),
};

export const deviceRm: Command<[string]> = {
  usage: 'device rm <id>',
  summary: "Revoke a device's credential, and cut its connections",
  examples: ['device rm 3f9a1c07be'],
  run: async ({ client, scope: { host } }, [id]) =>
    outcome(await client.call('devices.delete', { host, id }), { text: (device) => `Revoked ${device.name} (${device.id}).` }),
};
