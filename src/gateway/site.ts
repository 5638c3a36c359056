// Serves the web app's files. They hold no secret, so they need no token.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';

/** The build leaves each text file there gzipped only, and puts a hash of its content in each name under assets/. */
const FOLDER = new URL('web/', import.meta.url);
const FILE = /^\/((?:assets\/)?[\w-]+\.(\w+))$/;
const TYPES = new Map([
  ['html', 'text/html; charset=utf-8'],
  ['js', 'text/javascript; charset=utf-8'],
  ['css', 'text/css; charset=utf-8'],
  ['svg', 'image/svg+xml'],
  ['png', 'image/png'],
  ['webmanifest', 'application/manifest+json'],
]);

const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'connect', 'worker', 'manifest'].map((kind) => `${kind}-src 'self'`),
  // A blob is an image that the person attached.
  "img-src 'self' blob:",
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  // With this, no string can become markup or a script's address, even by a mistake of ours.
  "require-trusted-types-for 'script'",
  'trusted-types worker',
];

const GUARDS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

/** False if the request is not for one of the app's files. Any public prefix must have been taken off its URL. */
export async function serveSite({ method, headers, url = '' }: IncomingMessage, response: ServerResponse): Promise<boolean> {
  const [path = ''] = url.split('?');
  const [, name, extension = ''] = FILE.exec(path === '/' ? '/index.html' : path) ?? [];
  const type = TYPES.get(extension);
  if (!name || !type || (method !== 'GET' && method !== 'HEAD')) return false;
  const packed = extension !== 'png';
  const stored = await readFile(new URL(packed ? `${name}.gz` : name, FOLDER)).catch(() => undefined);
  if (!stored) return false;

  const etag = `W/"${createHash('sha1').update(stored).digest('base64url')}"`;
  const caching = name.startsWith('assets/') ? 'public, max-age=31536000, immutable' : 'no-cache';
  const common = { ...GUARDS, etag, 'cache-control': caching, vary: 'accept-encoding' };
  if (headers['if-none-match'] === etag) response.writeHead(304, common).end();
  else {
    const zipped = packed && /\bgzip\b(?!;\s*q=0(?![.\d]*[1-9]))/.test(String(headers['accept-encoding']));
    const body = packed && !zipped ? await promisify((await import('node:zlib')).gunzip)(stored) : stored;
    const encoding = zipped && { 'content-encoding': 'gzip' };
    response.writeHead(200, { ...common, ...encoding, 'content-type': type, 'content-length': body.length }).end(body);
  }
  return true;
}
