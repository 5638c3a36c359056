// A webhook or a push service, on loopback.
import { createDecipheriv, createECDH, hkdfSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';

/** `answer` gives each request's status, or nothing to leave it hanging. */
export async function openReceiver(box, answer = (_path, _count) => 200) {
  const requests = [];
  const at = (path) => requests.filter((request) => request.path === path);
  const server = createServer(async (request, response) => {
    const { url: path, headers } = request;
    requests.push({ path, headers, body: await buffer(request) });
    const status = answer(path, at(path).length);
    if (status) response.writeHead(status, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.afterwards(() => server.close().closeAllConnections());
  const notices = (path = '/') => at(path).map(({ body }) => JSON.parse(body));
  return {
    ...{ url: `http://127.0.0.1:${server.address().port}`, at, notices },
    /** Waits until these are all the titles that have come. */
    hears: (...titles) => expect.poll(() => notices().map(({ title }) => title)).toEqual(titles),
  };
}

/** A browser's side of RFC 8291, written apart from the library that encrypts. */
export function browserAt(endpoint) {
  const [own, auth] = [createECDH('prime256v1'), randomBytes(16)];
  const keys = { p256dh: own.generateKeys('base64url'), auth: auth.toString('base64url') };
  function decrypt({ body }) {
    const [salt, theirs, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
    const info = Buffer.concat([Buffer.from('WebPush: info\0'), own.getPublicKey(), theirs]);
    const secret = hkdfSync('sha256', own.computeSecret(theirs), auth, info, 32);
    const derive = (name, length) => Buffer.from(hkdfSync('sha256', secret, salt, `Content-Encoding: ${name}\0`, length));
    const cipher = createDecipheriv('aes-128-gcm', derive('aes128gcm', 16), derive('nonce', 12)).setAuthTag(sealed.subarray(-16));
    const padded = Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
    return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)));
  }
  return { subscription: { endpoint, keys, expirationTime: null }, decrypt };
}
