// OpenCode, driven through the HTTP server beside its terminal UI. docs/tools/opencode.md lists the behaviour relied on.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { SignalboxError } from '../../protocol/errors.js';
import { parseObject } from '../files.js';
import { heldByFlag } from '../processes.js';
import type { Env, Launch, Tool } from '../tool.js';
import { actionOf } from './action.js';
import { HOST, USER } from './api.js';
import { archive } from './archive.js';
import { dataDirOf } from './database.js';
import { OpenCodeDriver } from './driver.js';
import { saveNote } from './notes.js';
import { openTranscript } from './transcript.js';
import { normalise } from './typing.js';

const ROLE_FILE = 'signalbox-role.md';

/** The tool cannot be asked to pick one: given 0, it tries a fixed port first. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Adds the role to the user's own inline config. A session that an agent starts inherits that agent's, which is taken out. */
function roleConfig({ dir, env }: Launch, role: string | null): Env {
  const inline = env().OPENCODE_CONFIG_CONTENT || '{}';
  if (!role && !inline.includes(ROLE_FILE)) return {};
  const config = parseObject<{ instructions?: unknown }>(inline);
  if (!config) {
    const message = 'OPENCODE_CONFIG_CONTENT is not plain JSON, so the role cannot be added to it.';
    throw new SignalboxError('unsupported', message, 'Take out its comments, or move it to a config file.');
  }
  const instructions = [config.instructions ?? []].flat().filter((path) => !String(path).endsWith(ROLE_FILE));
  if (role) {
    writeFileSync(join(dir, ROLE_FILE), role);
    instructions.push(join(dir, ROLE_FILE));
  }
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, instructions }) };
}

export const opencode: Tool = {
  name: 'opencode',
  executable: () => 'opencode',
  release: { package: 'opencode-ai', version: '1.19.5' },
  startDeadlineMs: 60_000,
  childMarkers: /^OPENCODE(_PID|_SERVER_PASSWORD)?$/,
  reservedArgs: /^(-[csm]|--(session|continue|fork|prompt|model|port|hostname|mdns|mdns-domain|cors|mini)(=|$))/,
  actionOf,
  takes: ['model', 'role'],
  resumesWith: ['model', 'role'],
  lacks: {},
  configDir: dataDirOf,

  async plan(launch, { model, role, args }) {
    const { dir, executable, opening } = launch;
    // The last launch's process can serve for a moment after its end, and must not take a prompt of this one's.
    const endpoint = { port: await freePort(), password: randomBytes(24).toString('hex') };
    saveNote(dir, 'began', { at: Date.now() });
    saveNote(dir, 'endpoint', endpoint);
    if (model) saveNote(dir, 'model', { name: model, at: Date.now(), inPane: opening.kind === 'fresh' });
    return {
      argv: [
        executable,
        ...args,
        ...['--hostname', HOST, '--port', `${endpoint.port}`],
        // The driver forks by API, since `--fork` does not say which id it made.
        ...(opening.kind === 'resume' ? [`--session=${opening.id}`] : []),
        ...(model ? [`--model=${model}`] : []),
      ],
      env: { ...roleConfig(launch, role), OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: endpoint.password },
    };
  },

  connect: (launch, seat) => new OpenCodeDriver(launch, seat),
  conversations: {
    open: openTranscript,
    ...heldByFlag(/^\.?opencode2?(\.exe)?$/, ['-s', '--session'], 'OPENCODE_SERVER_USERNAME'),
    normalise,
    fork: 'copies',
    archive,
  },
};
