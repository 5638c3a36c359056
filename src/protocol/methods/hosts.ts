// The hosts that this daemon reaches, and the devices that may reach it.
import * as z from 'zod';
import { errorData, line, method, oneOf, word } from '../schema.js';

export type LinkKind = 'paired' | 'ssh' | 'exec' | 'nats';

export const host = z
  .object({
    name: z.string(),
    /** What messages call it: its label, or else its name. */
    label: z.string(),
    link: oneOf<LinkKind>(),
    destination: z.string(),
    state: oneOf<'connecting' | 'connected' | 'unreachable'>(),
    stateSince: z.string(),
    /** Why it is unreachable. */
    error: errorData.nullable(),
    /** Of its public key. */
    fingerprint: z.string(),
    revision: z.string(),
    /** These two are as it last gave them. */
    version: z.string().nullable(),
    capabilities: z.array(z.string()),
  })
  .describe('Host');
export type Host = z.infer<typeof host>;

const device = z
  .object({
    id: z.string(),
    name: z.string(),
    kind: oneOf<'host' | 'browser'>(),
    connected: z.boolean(),
    /** It is the one that asks. */
    current: z.boolean(),
    pairedAt: z.string(),
    lastSeenAt: z.string(),
  })
  .describe('Device');
export type Device = z.infer<typeof device>;

const invitation = z
  .object({
    link: z.string(),
    expiresAt: z.string(),
    /** Whether another machine can open the link. */
    reachable: z.boolean(),
  })
  .describe('Invitation');
export type Invitation = z.infer<typeof invitation>;

const manages = { needs: 'hosts' } as const;

export const hostMethods = {
  'hosts.add': method(
    'Pair with a host by one of `link`, `ssh`, `exec` and `nats`. For a known name and the same machine, renew the credential',
    {
      name: z.string(),
      label: line.min(1).max(80).optional(),
      link: word.optional(),
      ssh: word.optional(),
      exec: word.optional(),
      nats: word.optional(),
    },
    host,
    manages,
  ),
  'hosts.list': method('The other hosts, as last seen', {}, z.array(host)),
  'hosts.get': method('One host, asked now for its version and capabilities', { name: z.string() }, host),
  'hosts.delete': method(
    'Forget a host. Its sessions run on. `revoked` is false if it may still honour our credential',
    { name: z.string() },
    host.extend({ revoked: z.boolean() }).describe('Host'),
    manages,
  ),
  'devices.pair': method(
    'A one-time link for a browser or another host. `via` is the best way that the config gives, unless it is named',
    { via: z.enum(['loopback', 'listen', 'publicUrl', 'nats']).optional() },
    invitation,
    manages,
  ),
  'devices.list': method('The browsers and hosts that hold a credential', {}, z.array(device)),
  'devices.delete': method('Revoke a credential, by its id or name, and cut its connections', { id: word }, device, manages),
};
