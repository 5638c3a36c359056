// Reads a file of JSON lines a page at a time. No bad line costs more than itself.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Fact, Page } from './archive.js';
import { parseObject, unlessMissing } from './files.js';

/** Far above real use: the longest lines hold a few pasted images in base64. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
/** One page takes a few milliseconds, unless a single line is longer. */
export const PAGE_BYTES = 1024 * 1024;
const HEAD_BYTES = 320;
const LF = 10;

export interface LineFormat<Row> {
  /** It may throw on a row of an unforeseen shape, which then counts as skipped. */
  factsOf(row: Row): Fact[];
  /** Matches the start of the lines that need not be parsed. */
  ignored?: RegExp | undefined;
  /** To read into, for a caller that reads many pages: fresh memory for each would cost more than the reading. */
  buffer?: Buffer | undefined;
}

function readAt(file: number, position: number, length: number, spare?: Buffer): Buffer {
  const buffer = spare && spare.length >= length ? spare : Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

/** The position after the next LF; undefined if the file has none. */
function afterLineEnd(file: number, from: number): number | undefined {
  for (let position = from; ; position += PAGE_BYTES) {
    const bytes = readAt(file, position, PAGE_BYTES);
    const end = bytes.indexOf(LF);
    if (end !== -1) return position + end + 1;
    if (bytes.length < PAGE_BYTES) return undefined;
  }
}

/** Undefined if the line is damaged. */
function parseLine<Row extends object>(bytes: Buffer, start: number, end: number, format: LineFormat<Row>): Fact[] | undefined {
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

/** A last line without its LF counts once it parses. Until then it is taken to be still on its way. */
export function readJsonl<Row extends object>(path: string, from: number, format: LineFormat<Row>): Page {
  const page: Page = { facts: [], cursor: { position: from }, skipped: 0 };
  const file = unlessMissing(() => openSync(path, 'r'));
  if (file === undefined) return page;
  try {
    const { size } = fstatSync(file);
    let bytes = readAt(file, from, Math.max(0, Math.min(PAGE_BYTES, size - from)), format.buffer);
    if (!bytes.includes(LF) && from + bytes.length < size) {
      const end = afterLineEnd(file, from + bytes.length) ?? size;
      if (end - from > MAX_LINE_BYTES) return { facts: [], cursor: { position: end }, skipped: 1, more: end < size };
      bytes = readAt(file, from, end - from);
    }
    let start = 0;
    for (let end = bytes.indexOf(LF); end !== -1; end = bytes.indexOf(LF, start)) {
      const facts = parseLine(bytes, start, end, format);
      if (facts) page.facts.push(...facts);
      else page.skipped++;
      start = end + 1;
    }
    const more = bytes.length > 0 && from + bytes.length < size;
    const last = more || start === bytes.length ? undefined : parseLine(bytes, start, bytes.length, { factsOf: format.factsOf });
    page.facts.push(...(last ?? []));
    return { ...page, more, cursor: { position: from + (last ? bytes.length : start) } };
  } finally {
    closeSync(file);
  }
}
