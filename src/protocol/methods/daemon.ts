// The daemon itself, and its agents.
import * as z from 'zod';
import { method, placed, word } from '../schema.js';

export const hello = z.object({ hostId: z.string(), version: z.string(), capabilities: z.array(z.string()) }).describe('Hello');

const status = z
  .object({
    pid: z.number(),
    /** Null while a daemon that a link started has opened no port. */
    url: z.string().nullable(),
    socket: z.string(),
    version: z.string(),
    startedAt: z.string(),
    /** The folder that holds its code. */
    installedIn: z.string(),
  })
  .describe('DaemonStatus');
export type DaemonStatus = z.infer<typeof status>;

const agent = z
  .object({
    id: z.string(),
    tool: z.string().nullable(),
    model: z.string().nullable(),
    roleHash: z.string().nullable(),
    cwd: z.string().nullable(),
    sessions: z.number(),
    /** The mistake in config.toml, while this agent comes from the last good version. */
    configError: z.string().nullable(),
  })
  .describe('Agent');
export type Agent = z.infer<typeof agent>;

const check = z
  .object({ name: z.string(), status: z.enum(['ok', 'warning', 'failed']), detail: placed.prose, hint: placed.prose.nullable() })
  .describe('Check');
export type Check = z.infer<typeof check>;

export const daemonMethods = {
  hello: method("The host's id, version and capabilities", {}, hello),
  'daemon.status': method('Where the daemon listens', {}, status),
  'daemon.stop': method('Stop the daemon; sessions run on', {}, status),
  'daemon.check': method(
    "What `doctor` finds on the host, in its daemon's environment",
    { probe: word.optional() },
    z.array(check),
  ),
  'agents.list': method('The agents of the config in force', {}, z.array(agent)),
};
