/**
 * Splits a byte stream at LF. `readline` will not do: it also splits at U+2028, which JSON may hold, and has no limit.
 * A line over `maxBytes` is skipped and reported once, so that the stream stays usable.
 */
export function lineSplitter(onLine: (line: Buffer) => void, limit?: { maxBytes: number; onOverflow(): void }) {
  let parts: Buffer[] = [];
  let size = 0;
  const fits = () => !limit || size <= limit.maxBytes;

  function add(part: Buffer): void {
    if (!fits()) return;
    size += part.length;
    parts.push(part);
    if (fits()) return;
    parts = [];
    limit?.onOverflow();
  }

  return (chunk: Buffer): void => {
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
      add(chunk.subarray(start, end));
      const line = fits() && (parts.length === 1 ? parts[0] : Buffer.concat(parts));
      [parts, size, start] = [[], 0, end + 1];
      if (line) onLine(line);
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
}
