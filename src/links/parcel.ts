// Our own package and what it loads, packed for a host that has no registry.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { SignalboxError } from '../protocol/errors.js';
import { VERSION } from '../protocol/version.js';

/** Bundled, and a dependency only for the client's types. */
const TYPES_ONLY = 'zod';
const NEVER_RUN = /(^|\/)(node_modules|types)\/|\.(map|[cm]?ts|c|h|cc|cpp|gypi?)$/;

type Entry = [name: string, path: string];

async function filesIn(dir: string, as: string): Promise<Entry[]> {
  const found = await readdir(dir, { recursive: true, withFileTypes: true });
  const paths = found.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return paths
    .sort()
    .flatMap((path): Entry[] => (NEVER_RUN.test(path.slice(dir.length)) ? [] : [[as + path.slice(dir.length), path]]));
}

function installed(name: string, from: string): Promise<string> {
  if (existsSync(join(from, 'node_modules', name))) return realpath(join(from, 'node_modules', name));
  if (dirname(from) !== from) return installed(name, dirname(from));
  throw new SignalboxError('host-not-ready', `This installation lacks its dependency ${name}.`, 'Install Signalbox again.');
}

const upwards = (folder: string): string[] => (folder === '.' ? [folder] : [folder, ...upwards(dirname(folder))]);

/** Each dependency's place in the copy: on top, or inside its user where another version has the name. */
async function dependenciesOf(root: string): Promise<Entry[]> {
  const layout = new Map([['.', root]]);
  for (const [as, dir] of layout) {
    const { dependencies = {} } = JSON.parse(await readFile(join(dir, 'package.json'), 'utf8'));
    for (const name of Object.keys(dependencies).filter((name) => name !== TYPES_ONLY)) {
      const source = await installed(name, dir);
      const [nearest] = upwards(as).flatMap((folder) => layout.get(join(folder, 'node_modules', name)) ?? []);
      if (nearest !== source) layout.set(join(nearest ? as : '.', 'node_modules', name), source);
    }
  }
  return [...layout].slice(1);
}

export class Parcel {
  private named: string | undefined;

  /** `dist` is the folder that this program runs from. */
  constructor(private readonly dist: string) {}

  /** The version and a hash of the program, so that two builds are never taken for one. */
  async name(): Promise<string> {
    if (this.named) return this.named;
    const hash = createHash('sha256');
    for (const [name, path] of await filesIn(this.dist, '')) hash.update(name).update(await readFile(path));
    this.named = `${VERSION}-${hash.digest('hex').slice(0, 12)}`;
    return this.named;
  }

  /** One line of base64, with the native code of that platform alone. */
  async pack(platform: string): Promise<string> {
    const root = dirname(this.dist);
    const folders: Entry[] = [['dist', this.dist], ...(await dependenciesOf(root))];
    const all = (await Promise.all(folders.map(([as, dir]) => filesIn(dir, as)))).flat();
    all.push(['package.json', join(root, 'package.json')]);
    const entries = all.filter(([name]) => !name.includes('/prebuilds/') || name.includes(`/prebuilds/${platform}/`));
    if (!entries.some(([name]) => name.endsWith('.node')))
      throw new SignalboxError('host-not-ready', `This installation has no SQLite for ${platform}.`);
    const files = [];
    for (const [name, path] of entries)
      files.push(JSON.stringify([name, (await stat(path)).mode & 0o777, await readFile(path, 'latin1')]));
    return (await promisify(gzip)(`[${files}]`)).toString('base64');
  }
}
