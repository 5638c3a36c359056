// Where a Signalbox home keeps its files. Clients and the daemon must agree on this without talking.
import { lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { SignalboxError } from './errors.js';

export type Environment = Record<string, string | undefined>;

export interface Home {
  dir: string;
  config: string;
  socket: string;
  /** Where a managed install's bridge brings in another host's link. */
  linkSocket: string;
  tmuxSocket: string;
}

/** A socket's path holds 104 bytes on macOS and 108 on Linux, the file's name included. */
const MAX_SOCKET_DIR_BYTES = 88;

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** FNV-1a. `node:crypto` would add to the start-up of every command, and the folder is private. */
function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

/** A folder in /tmp that only this user can enter. Anyone can make folders there, so it is checked before each use. */
function privateTemp(): string {
  const uid = process.getuid?.();
  const dir = `/tmp/signalbox-${uid}`;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const stat = lstatSync(dir);
  if (stat.isDirectory() && stat.uid === uid && (stat.mode & 0o077) === 0) return dir;
  throw new SignalboxError('forbidden', `${dir} is not private to you.`, 'Remove it, or use a shorter SIGNALBOX_HOME.');
}

const base = (env: Environment, variable: string, fallback: string) =>
  join(env[variable] || join(env.HOME || homedir(), fallback), 'signalbox');

/** As the environment names it: perhaps relative, or through a link. */
export const homeFolder = (env: Environment) => env.SIGNALBOX_HOME || base(env, 'XDG_STATE_HOME', '.local/state');

export function findHome(env: Environment): Home {
  const dir = realPath(resolve(homeFolder(env)));
  const sockets = Buffer.byteLength(dir) <= MAX_SOCKET_DIR_BYTES ? `${dir}/` : `${privateTemp()}/${shortHash(dir)}-`;
  return {
    dir,
    config: join(env.SIGNALBOX_HOME ? dir : base(env, 'XDG_CONFIG_HOME', '.config'), 'config.toml'),
    socket: `${sockets}daemon.sock`,
    linkSocket: `${sockets}link.sock`,
    tmuxSocket: `${sockets}tmux.sock`,
  };
}
