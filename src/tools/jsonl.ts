// Reads a file of JSON lines a page at a time. No bad line costs more than itself.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Fact, Page } from './archive.js';
import { parseObject, unlessMissing } from './files.js';

/** Far above real use: the longest lines hold a few pasted images in base64. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
/** One page takes a few milliseconds, unless a single line is longer. */
const PAGE_BYTES = 1024 * 1024;
/** A page is read in parts that stay in the processor's cache while they are split and parsed. */
export const CHUNK_BYTES = 128 * 1024;
const HEAD_BYTES = 320;
const LF = 10;

export interface LineFormat<Row, Item> {
  /** It may throw on a row of an unforeseen shape, which then counts as skipped. */
  factsOf(row: Row): Item[];
  /** Matches the start of the lines that need not be parsed. */
  ignored?: RegExp | undefined;
  /** To read into, for a caller that reads many pages: fresh memory for each would cost more than the reading. */
  buffer?: Buffer | undefined;
}

function readAt(file: number, position: number, length: number, spare: Buffer): Buffer {
  const buffer = spare.length >= length ? spare : Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

/** The position after the next LF; undefined if the file has none. */
function afterLineEnd(file: number, from: number, buffer: Buffer): number | undefined {
  for (let position = from; ; position += buffer.length) {
    const bytes = readAt(file, position, buffer.length, buffer);
    const end = bytes.indexOf(LF);
    if (end !== -1) return position + end + 1;
    if (bytes.length < buffer.length) return undefined;
  }
}

/** Undefined if the line is damaged. */
function parseLine<Row extends object, Item>(
  bytes: Buffer,
  start: number,
  end: number,
  format: LineFormat<Row, Item>,
): Item[] | undefined {
  if (format.ignored?.test(bytes.toString('latin1', start, Math.min(end, start + HEAD_BYTES)))) return [];
  // Trimming also drops a byte-order mark and a CR.
  const text = bytes.toString('utf8', start, end).trim();
  const row = parseObject<Row>(text);
  try {
    return text ? row && format.factsOf(row) : [];
  } catch {
    return undefined;
  }
}

/** Adds to a page the lines that fit in the buffer, or one that is longer. */
function readChunk<Row extends object, Item>(
  file: number,
  size: number,
  buffer: Buffer,
  format: LineFormat<Row, Item>,
  page: Page<Item>,
): void {
  const from = page.cursor.position;
  let bytes = readAt(file, from, Math.min(buffer.length, size - from), buffer);
  if (!bytes.includes(LF) && from + bytes.length < size) {
    const end = Math.min(size, afterLineEnd(file, from + bytes.length, buffer) ?? size);
    if (end - from > MAX_LINE_BYTES) {
      Object.assign(page, { cursor: { position: end }, skipped: page.skipped + 1, more: end < size });
      return;
    }
    bytes = readAt(file, from, end - from, buffer);
  }
  let start = 0;
  for (let end = bytes.indexOf(LF); end !== -1; end = bytes.indexOf(LF, start)) {
    const facts = parseLine(bytes, start, end, format);
    if (facts) for (const fact of facts) page.facts.push(fact);
    else page.skipped++;
    start = end + 1;
  }
  // With no whole line before its end, the file has shrunk.
  page.more = start > 0 && from + bytes.length < size;
  const last =
    page.more || start === bytes.length ? undefined : parseLine(bytes, start, bytes.length, { factsOf: format.factsOf });
  for (const fact of last ?? []) page.facts.push(fact);
  page.cursor.position += last ? bytes.length : start;
}

/**
 * The page at a position, within the first `limit` bytes. A last line without its LF counts once it parses. Until then it is
 * taken to be still on its way.
 */
export function readJsonl<Row extends object, Item = Fact>(
  path: string,
  from: number,
  format: LineFormat<Row, Item>,
  limit = Number.POSITIVE_INFINITY,
): Page<Item> {
  const page: Page<Item> = { facts: [], cursor: { position: from }, skipped: 0 };
  const file = unlessMissing(() => openSync(path, 'r'));
  if (file === undefined) return page;
  try {
    const size = Math.min(limit, fstatSync(file).size);
    const { buffer = Buffer.allocUnsafe(Math.max(0, Math.min(CHUNK_BYTES, size - from))) } = format;
    page.more = from < size;
    while (page.more && page.cursor.position - from < PAGE_BYTES) readChunk(file, size, buffer, format, page);
    return page;
  } finally {
    closeSync(file);
  }
}
