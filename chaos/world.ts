// The machines of one round: the owner, with its home on a small disk and a person attached to each session but the last, and another
// host that reaches it through a wire that can be cut.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openSandbox } from '../sandbox/sandbox.js';
import { openWire } from '../sandbox/wire.js';
import { localClient } from '../src/client/socket.js';
import { findHome } from '../src/protocol/home.js';

export const keyOf = (session: number) => `s${session}`;

export async function openWorld(tool: string, sessions: number, program: string | undefined) {
  const [owner, home] = [await openSandbox([tool], program), await openSandbox([], program)];
  const disk = join(owner.root, 'disk');
  mkdirSync(disk);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=48m', 'tmpfs', disk]);
  owner.env.SIGNALBOX_HOME = disk;
  const link = (await owner.run(['pair'])).stdout.trim();
  const { port } = new URL(link);
  const wire = await openWire('127.0.0.1', Number(port));
  await home.run(['host', 'add', 'owner', link.replace(`:${port}/`, `:${wire.port}/`)]);
  const [near, far] = [localClient({ env: owner.env, start: false }), localClient({ env: home.env, start: false })];

  const attended = Math.max(1, sessions - 1);
  /** The person's own terminal. */
  const desk = (...args: string[]) =>
    spawnSync('tmux', ['-u', '-f', '/dev/null', '-S', join(owner.root, 'desk'), ...args], { env: owner.env });
  for (let session = 0; session < sessions; session++) {
    const { terminal } = await near.call('sessions.create', { key: keyOf(session), tool, cwd: owner.project });
    if (session === attended) continue;
    const attach = `unset TMUX; while :; do tmux -N -S ${findHome(owner.env).tmuxSocket} attach -t =${terminal?.session}; sleep 1; done`;
    desk('new-session', '-d', '-x', '120', '-y', '41', '-s', keyOf(session), '/bin/sh', '-c', attach);
  }

  return {
    ...{ owner, disk, wire, near, far, attended },
    press: (session: number, ...keys: string[]) => desk('send-keys', '-t', `=${keyOf(session)}:`, ...keys),
    /** Returns the processes that had to be killed. */
    async close(): Promise<string[]> {
      desk('kill-server');
      for (const part of [near, far, wire]) part.close();
      await owner.run(['daemon', 'stop']);
      owner.tmux('kill-server');
      spawnSync('umount', ['-l', disk]);
      return [...(await home.close()), ...(await owner.close())];
    },
  };
}

export type World = Awaited<ReturnType<typeof openWorld>>;
