// This host's key pair, in a certificate that it signs itself. Other hosts know it by that certificate's fingerprint.
import { createSecureContext } from 'node:tls';
import { fingerprintOf } from '../links/secure.js';

/** Nothing checks a pinned certificate's dates, but a browser on the TLS port does. */
const VALID_MS = 20 * 365 * 86_400_000;

/** The key and the certificate, as one PEM text. */
export async function makeIdentity(): Promise<string> {
  const { generate } = (await import('selfsigned')).default;
  const notAfterDate = new Date(Date.now() + VALID_MS);
  const made = await generate([{ name: 'commonName', value: 'signalbox' }], { keyType: 'ec', algorithm: 'sha256', notAfterDate });
  return `${made.cert.trim()}\n${made.private.trim()}`;
}

export function identityOf(pem: string) {
  const tls = { key: pem, cert: pem };
  return { tls, context: createSecureContext({ ...tls, minVersion: 'TLSv1.3' }), fingerprint: fingerprintOf(pem) };
}

export type Identity = ReturnType<typeof identityOf>;
