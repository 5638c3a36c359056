// V8's compiled code for a program, kept between its runs. Node.js does this by itself only from version 22.
import { readFileSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/** A program that keeps running emits this on `process`, so that the cache holds the functions that starting needs. */
export const STARTED = 'signalbox-started';
const SUM_BYTES = 4;

// V8 checks its own version and flags, but of the source only the length, and it crashes on damaged code.
const sumOf = (source: Buffer, code: Buffer) => crc32(code, crc32(source));

function read(file: string, source: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(file);
    const code = stored.subarray(0, -SUM_BYTES);
    return stored.readUInt32LE(code.length) === sumOf(source, code) ? code : undefined;
  } catch {
    return undefined;
  }
}

function write(file: string, source: Buffer, code: Buffer): void {
  const sum = Buffer.alloc(SUM_BYTES);
  sum.writeUInt32LE(sumOf(source, code));
  try {
    writeFileSync(file, Buffer.concat([code, sum]), { mode: 0o600 });
  } catch {
    // There is no home yet, or no room in it. The next run is as slow as this one, and tries again.
  }
}

/** Compiles the script at `path`. If `cacheFile` is of no use for that, it is written anew, but its folder is never made. */
export function compileCached(path: string, cacheFile: string): Script {
  const source = readFileSync(path);
  const cachedData = read(cacheFile, source);
  const script = new Script(source.toString(), { filename: path, cachedData });
  if (cachedData && !script.cachedDataRejected) return script;
  const save = () => {
    process.off('exit', save).off(STARTED, save);
    write(cacheFile, source, script.createCachedData());
  };
  process.on('exit', save).on(STARTED, save);
  return script;
}
