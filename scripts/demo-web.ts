// The web app on a few running sessions. They run with no network, where the system allows that. The browser is outside,
// so this process opens a port and hands the listening socket to a copy of itself inside.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server } from 'node:net';
import { pipeline } from 'node:stream';
import { installTool } from '../sandbox/install.js';
import { offline } from '../sandbox/network.js';
import { openShowcase } from '../sandbox/showcase.js';
import { systemProgram } from '../sandbox/system.js';
import { showInBrowser } from '../src/cli/commands/open.js';

async function outside(): Promise<number> {
  installTool('claude');
  systemProgram('git');
  console.log('Starting the real Claude Code on two throwaway hosts. The model is scripted, and the history is made up.');
  const [program, args] = offline([process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  // In a process group of its own, so that Ctrl-C leaves it to clean up.
  const env = { ...process.env, SIGNALBOX_OFFLINE_RUN: '1' };
  const child = spawn(program, args, { stdio: ['ignore', 1, 2, 'ipc'], detached: true, env });
  process.on('SIGINT', () => child.connected && child.disconnect());
  child.on('message', async (inner: string) => {
    const server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const link = Object.assign(new URL(inner), { port: (server.address() as AddressInfo).port }).href;
    await new Promise((sent) => child.send('port', server, sent));
    server.close();
    await showInBrowser(link, process.env);
    console.log(
      `\nThe web app is at ${link}\nAs a message, try "RUN touch x", "ASK MANY", "PLAN" or "SLOW 20". Ctrl-C ends it all.`,
    );
  });
  return (await once(child, 'exit'))[0] ?? 1;
}

async function inside(): Promise<number> {
  const ended = once(process, 'disconnect');
  const showcase = await openShowcase();
  try {
    const link = await showcase.link();
    process.on('message', (_, server) =>
      (server as Server).on('connection', (socket) => {
        const daemon = connect({ port: Number(new URL(link).port), host: '127.0.0.1', noDelay: true });
        pipeline(socket.setNoDelay(), daemon, socket, () => undefined);
      }),
    );
    if (process.connected) process.send?.(link);
    await ended;
  } finally {
    await showcase.close();
  }
  return 0;
}

export const demoWeb = async (): Promise<never> => process.exit(await (process.env.SIGNALBOX_OFFLINE_RUN ? inside() : outside()));
