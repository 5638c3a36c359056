// Deletes a conversation. The caller names it; its files are found here, and checked at this moment.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Erasure } from '../protocol/types.js';
import type { Archive, Source } from './archive.js';
import type { Env, Place } from './tool.js';
import { createWalk } from './walk.js';

export const SHARES_A_PAST = 'it is another conversation, which shares a past with this one';

const isDesktop = (env: Env) =>
  process.platform === 'darwin' ? !env.SSH_CONNECTION : Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);

/** Only files can go to the Trash. What a tool's own command deletes is gone for good. */
export const erasureMode = (belongings: { native?: unknown }, hostEnv: Env): Erasure['mode'] =>
  isDesktop(hostEnv) && !belongings.native ? 'trash' : 'permanent';

const isInside = (path: string, root: string) => `${realpathSync(path)}/`.startsWith(`${realpathSync(root)}/`);

export function outsideRoot(path: string, root: string): SignalboxError | undefined {
  if (!existsSync(path) || isInside(path, root)) return undefined;
  return new SignalboxError(
    'outside-root',
    `${path} leads out of ${root}, to ${realpathSync(path)}.`,
    'Delete it there yourself.',
  );
}

/** `related` are the other sources with its id: its subagents', and its twins in other folders. */
type Listed = Source & { related: Source[] };

/** The sources of a conversation, as a scan would list them now. */
export function sourcesOf(archive: Archive, { configDir }: Place, id: string): Listed[] {
  const all = archive.list(configDir, createWalk()).filter(({ conversationId }) => conversationId === id);
  return all.flatMap((source) => (source.aside ? [] : { ...source, related: all.filter(({ path }) => path !== source.path) }));
}

export async function erase(archive: Archive, place: Place, source: Listed, hostEnv: Env): Promise<Erasure> {
  const refusal = outsideRoot(source.path, place.configDir);
  if (refusal) throw refusal;
  const belongings = archive.belongings(source, place);
  const { scratch = [], native, shared } = belongings;
  const related = source.related.filter(({ path }) => existsSync(path));
  // One id can stand in two folders. What is filed under the id alone is then the other's too.
  const twins = related.filter(({ aside }) => !aside);
  const owned = [...related.filter(({ aside }) => aside).map(({ path }) => path), ...belongings.files()];
  const files = [...new Set(owned)].filter((path) => !twins.length || `${path}/`.startsWith(`${dirname(source.path)}/`));
  const mode = erasureMode(belongings, hostEnv);
  await native?.();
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
