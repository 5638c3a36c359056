// Deletes a conversation. The caller names it; its files are found here, and checked at this moment.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Erasure } from '../protocol/types.js';
import { findExecutable } from '../terminal/executable.js';
import { type Archive, type Belongings, onlyDeletedBy, type Source } from './archive.js';
import { realFolder } from './files.js';
import type { Env, Place } from './tool.js';
import { createWalk } from './walk.js';

export const SHARES_A_PAST = 'it is another conversation, which shares a past with this one';

const isDesktop = (env: Env) =>
  process.platform === 'darwin' ? !env.SSH_CONNECTION : Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);

/** Only files can go to the Trash. What a tool's own command deletes is gone for good. */
export const erasureMode = (belongings: { native?: unknown }, hostEnv: Env): Erasure['mode'] =>
  isDesktop(hostEnv) && !belongings.native ? 'trash' : 'permanent';

const isInside = (path: string, root: string) => `${realpathSync(path)}/`.startsWith(`${realpathSync(root)}/`);

function outsideRoot(path: string, root: string): SignalboxError | undefined {
  if (!existsSync(path) || isInside(path, root)) return undefined;
  return new SignalboxError(
    'outside-root',
    `${path} leads out of ${root}, to ${realpathSync(path)}.`,
    'Delete it there yourself.',
  );
}

/** Why these belongings of the source at `path` cannot be deleted, if they cannot. */
export function obstacleTo({ native }: Belongings, path: string, root: string, place: Place): SignalboxError | undefined {
  const lacking = native?.programs.every((program) => !findExecutable(program, place.env().PATH));
  return outsideRoot(path, root) ?? (lacking ? onlyDeletedBy(`${native?.programs[0]}`) : undefined);
}

export function storesIn(archive: Archive, place: Place): string[] {
  const file = archive.fileIn?.(place.env());
  return file && realFolder(file) !== place.configDir ? [place.configDir, realFolder(file)] : [place.configDir];
}

/** `related` are the other sources with its id: its subagents', and its twins in other folders. */
type Listed = Source & { root: string; related: Source[] };

/** The sources of a conversation, as a scan would list them now. */
export function sourcesOf(archive: Archive, place: Place, id: string): Listed[] {
  const all = storesIn(archive, place).flatMap((root) =>
    archive.list(root, createWalk()).flatMap((source) => (source.conversationId === id ? { ...source, root } : [])),
  );
  return all.flatMap((source) => (source.aside ? [] : { ...source, related: all.filter(({ path }) => path !== source.path) }));
}

export async function erase(archive: Archive, place: Place, source: Listed, hostEnv: Env): Promise<Erasure> {
  const belongings = archive.belongings(source, place);
  const refusal = obstacleTo(belongings, source.path, source.root, place);
  if (refusal) throw refusal;
  const { scratch = [], native, shared } = belongings;
  const related = source.related.filter(({ path }) => existsSync(path));
  // One id can stand in two folders. What is filed under the id alone is then the other's too.
  const twins = related.filter(({ aside }) => !aside);
  const owned = [...related.filter(({ aside }) => aside).map(({ path }) => path), ...belongings.files()];
  const files = [...new Set(owned)].filter((path) => !twins.length || `${path}/`.startsWith(`${dirname(source.path)}/`));
  const mode = erasureMode(belongings, hostEnv);
  await native?.run();
  belongings.rows?.();

  // A link among them is removed itself, and never followed.
  const present = files.filter((path) => existsSync(dirname(path)) && lstatSync(path, { throwIfNoEntry: false }));
  const inside = present.filter((path) => isInside(dirname(path), place.configDir));
  const temporary = scratch.filter((path) => existsSync(path) && realpathSync(path).endsWith(path));
  if (mode === 'trash') await (await import('trash')).default(inside, { glob: false });
  for (const path of mode === 'trash' ? temporary : [...temporary, ...inside]) await rm(path, { recursive: true, force: true });

  const outside = present
    .filter((path) => !inside.includes(path))
    .map((path) => ({ path, why: "it leads out of the tool's folder" }));
  return {
    mode,
    stayed: [
      ...outside,
      ...twins.map(({ path }) => ({ path, why: 'it is another conversation with the same id' })),
      ...(await shared()),
    ],
  };
}
