// What dist/signalbox.js and dist/daemon.js are: each starts its namesake in dist/code/, which scripts/build-programs.mjs writes.
// Node.js would resolve, read and compile some twenty modules one by one, which takes longer than a command's own work.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runInThisContext } from 'node:vm';
import { homeFolder } from '../protocol/home.js';
import { compileCached } from './cache.js';

type Module = { exports: unknown };
type Load = (name: string) => unknown;
/** A file in dist/code/ evaluates to a table of these, by name. */
type Chunk = (module: Module, load: Load, loadLater: Load, programUrl: string) => void;

const program = fileURLToPath(import.meta.url);
const pathOf = (name: string) => join(dirname(program), 'code', name);
const cacheFile = join(homeFolder(process.env), `${basename(program, '.js')}.code-cache`);

const chunks: Record<string, Chunk> = compileCached(pathOf(basename(program)), cacheFile).runInThisContext();
const modules = new Map<string, Module>();
const isChunk = (name: string) => name.startsWith('./');

function load(name: string): unknown {
  if (!isChunk(name)) return require(name);
  let module = modules.get(name);
  if (!module) {
    const chunk: Chunk = chunks[name] ?? runInThisContext(readFileSync(pathOf(name), 'utf8'), pathOf(name))[name];
    module = { exports: {} };
    chunk(module, load, loadLater, import.meta.url);
    modules.set(name, module);
  }
  return module.exports;
}

const loadLater = async (name: string) => (isChunk(name) || name.startsWith('node:') ? load(name) : import(name));

load(`./${basename(program)}`);
