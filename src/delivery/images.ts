// Images travel inside the request, and are kept with the session: the caller's file may be gone by its send's turn.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';

export interface Image {
  /** Made from its content. */
  file: string;
  bytes: Buffer;
}

const SIGNATURES = { png: /^\x89PNG\r\n/, jpg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

export function parseImage({ name = 'An image', data }: { name?: string | undefined; data: string }): Image {
  const bytes = Buffer.from(data, 'base64');
  const [kind] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(bytes.toString('latin1', 0, 12))) ?? [];
  if (!kind) throw new SignalboxError('invalid-image', `${name} is not a PNG, JPEG, GIF or WebP image.`, 'Convert it to one.');
  return { file: `${createHash('sha256').update(bytes).digest('hex').slice(0, 32)}.${kind}`, bytes };
}

/** Returns its path. */
export function storeImage(sessionDir: string, { file, bytes }: Image): string {
  mkdirSync(join(sessionDir, 'images'), { recursive: true, mode: 0o700 });
  const path = join(sessionDir, 'images', file);
  writeFileSync(path, bytes, { flush: true });
  return path;
}
