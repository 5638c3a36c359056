// The program that a managed install runs at the far end of a command's stdio. It makes sure that this user's daemon runs,
// and is no older managed one, and then only carries bytes to it.
import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dial, seeOff } from '../client/dial.js';
import { localClient } from '../client/socket.js';
import { MARK } from '../links/bootstrap.js';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { type Environment, findHome } from '../protocol/home.js';
import { shellWord } from '../protocol/text.js';
import { VERSION } from '../protocol/version.js';
import { tmuxVersion } from '../terminal/version.js';

const LOGIN_SHELL_MS = 5000;

/** What the user's own terminal would have, since that is where tools and their keys are set up. */
function loginEnvironment(own: Environment): Environment {
  const print = `${shellWord(process.execPath)} -p '"${MARK}" + JSON.stringify(process.env)'`;
  const options = { encoding: 'utf8', timeout: LOGIN_SHELL_MS, killSignal: 'SIGKILL' } as const;
  const output =
    own.SHELL && spawnSync(own.SHELL, ['-l', '-i', '-c', print], { ...options, stdio: ['ignore', 'pipe', 'ignore'] }).stdout;
  let login: Environment = {};
  try {
    login = JSON.parse(new RegExp(`${MARK}(\\{.*)`).exec(output || '')?.[1] ?? '{}');
  } catch {
    // Then the environment that the link gave us has to do.
  }
  // A login shell may replace the PATH that a container's image set. The user's own folders still come first.
  const folders = login.PATH?.split(':') ?? [];
  const path = [
    ...folders.filter((folder) => folder.startsWith(`${own.HOME}/`)),
    own.PATH,
    ...folders,
    dirname(process.execPath),
  ];
  return { ...own, ...login, PATH: path.filter(Boolean).join(':') };
}

const isOlder = (version: string) => version.localeCompare(VERSION, 'en', { numeric: true }) < 0;

/** A daemon that the user installed is theirs to update. Sessions outlive the change. */
async function ensureDaemon(env: Environment): Promise<void> {
  const managed = dirname(dirname(dirname(fileURLToPath(import.meta.url))));
  const client = localClient({ env: { SIGNALBOX_PORT: 'on-demand', ...env } });
  const { version, installedIn, socket } = await client.call('daemon.status');
  if (installedIn.startsWith(`${managed}/`) && isOlder(version)) {
    await seeOff(socket, () => client.call('daemon.stop').catch(() => undefined));
    client.close();
    return ensureDaemon(env);
  }
  client.close();
  for (const name of readdirSync(managed)) {
    if (isOlder(name.replace(/-[^-]*$/, '')) && name !== basename(dirname(installedIn)))
      rmSync(join(managed, name), { recursive: true, force: true });
  }
}

const say = (report: object) => new Promise((resolve) => process.stdout.write(`\n${MARK}${JSON.stringify(report)}\n`, resolve));

try {
  const env = loginEnvironment(process.env);
  tmuxVersion(env.PATH);
  await ensureDaemon(env);
  const socket = await dial(findHome(env).linkSocket);
  if (!socket) throw new SignalboxError('daemon-unavailable', 'Its daemon takes no links.', 'Update Signalbox there.');
  for (const stream of [socket, process.stdin, process.stdout])
    for (const end of ['close', 'error']) stream.on(end, () => process.exit());
  await say({ ready: true });
  process.stdin.pipe(socket).pipe(process.stdout);
} catch (error) {
  await say({ error: asSignalboxError(error) });
  process.exit(1);
}
