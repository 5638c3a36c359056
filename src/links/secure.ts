// What runs over every link: TLS to the host's own pinned certificate, then one greeting each way. So no proxy or broker
// on the way can read, change, repeat or drop a message unnoticed, and a credential is shown only to the host that gave it.
import { createHash, X509Certificate } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { connect, type SecureContext, TLSSocket } from 'node:tls';
import * as z from 'zod';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { lineSplitter } from '../protocol/lines.js';
import { errorData } from '../protocol/schema.js';
import { cannotConnect, keepAlive } from './link.js';

const short = z.string().max(200);
const greeting = z.object({
  /** The same for every connection of one pairing. */
  peer: short,
  /** For the list of devices. */
  name: short,
  code: short.optional(),
  token: short.optional(),
});
export type Greeting = z.infer<typeof greeting>;
const welcome = z.object({ token: short.optional(), error: errorData.optional() });

const GREETING = { maxBytes: 4096, withinMs: 10_000 };

export const fingerprintOf = (certificate: string | Buffer) =>
  createHash('sha256').update(new X509Certificate(certificate).raw).digest('base64url');

/** Either ends with the other. An error is followed by `close`, which is what its users watch. */
function tied(socket: TLSSocket, stream: Duplex): TLSSocket {
  stream.on('error', (error) => socket.destroy(error)).on('close', () => socket.destroy());
  const end = () => socket.destroy();
  return socket
    .on('error', end)
    .on('end', end)
    .on('close', () => stream.destroy());
}

function whileOpen<T>(socket: TLSSocket, start: (resolve: (value: T) => void) => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const fail = (error: unknown) => reject(error instanceof SignalboxError ? error : cannotConnect('It closed the connection.'));
    socket.once('error', fail).once('close', fail);
    start(resolve);
  });
}

/** Neither end says more until it has the other's greeting, so nothing after the line is lost. */
function readGreeting<T>(socket: TLSSocket, schema: z.ZodType<T>): Promise<T> {
  const refuse = () => socket.destroy(cannotConnect('What answered there is not Signalbox.'));
  return whileOpen(socket, (resolve) => {
    const onData = lineSplitter(
      (line) => {
        socket.off('data', onData);
        try {
          resolve(schema.parse(JSON.parse(line.toString())));
        } catch {
          refuse();
        }
      },
      { maxBytes: GREETING.maxBytes, onOverflow: refuse },
    );
    socket.on('data', onData);
  });
}

/** The home daemon's end. `check` gets the fingerprint of the host's certificate, and throws if it is the wrong one. */
export async function greet(stream: Duplex, said: Greeting, check: (fingerprint: string) => void) {
  // No authority vouches for a host: `check` stands in for that, and TLS proves that the host holds the certificate's key.
  const socket = tied(connect({ socket: stream, rejectUnauthorized: false, minVersion: 'TLSv1.3' }), stream);
  try {
    await whileOpen<void>(socket, (resolve) => socket.once('secureConnect', resolve));
    const fingerprint = fingerprintOf(socket.getPeerCertificate().raw);
    check(fingerprint);
    socket.write(`${JSON.stringify(said)}\n`);
    const { token, error } = await readGreeting(socket, welcome);
    if (error) throw new SignalboxError(error.code, error.message, error.hint);
    keepAlive(socket);
    return { socket, fingerprint, token };
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** The owner's end. `admit` throws to refuse, and otherwise begins to serve; a token that it returns goes to the other host. */
export async function answer(
  stream: Duplex,
  secureContext: SecureContext,
  admit: (said: Greeting, socket: Duplex) => string | undefined,
): Promise<void> {
  const socket = tied(new TLSSocket(stream, { isServer: true, secureContext }), stream);
  const deadline = setTimeout(() => socket.destroy(), GREETING.withinMs).unref();
  const said = await readGreeting(socket, greeting).catch(() => undefined);
  if (!said) return;
  try {
    socket.write(`${JSON.stringify({ token: admit(said, socket) })}\n`);
    clearTimeout(deadline);
    keepAlive(socket);
  } catch (error) {
    socket.write(`${JSON.stringify({ error: asSignalboxError(error) })}\n`);
  }
}
