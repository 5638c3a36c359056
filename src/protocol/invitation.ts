// A pairing link: where a host is, a one-time code, and the fingerprint of its certificate.
// The secrets stand after `#`, which a browser sends to no server. No shell needs it quoted.
import { SignalboxError } from './errors.js';

export interface PairingLink {
  url: string;
  code: string;
  fingerprint: string;
}

export const formatLink = ({ url, code, fingerprint }: PairingLink) => `${url.replace(/\/$/, '')}/#pair=${code}.${fingerprint}`;

export function parseLink(typed: string): PairingLink {
  const [, url = '', code = '', fingerprint] =
    /^((?:https?|nats|tls):\/\/[^\s#]+?)\/?#pair=([\w-]{1,100})\.([\w-]{43})$/.exec(typed.trim()) ?? [];
  if (fingerprint && URL.canParse(url)) return { url, code, fingerprint };
  throw new SignalboxError(
    'invalid-params',
    'That is not a whole pairing link.',
    'Copy all of the line that `signalbox pair` prints on that host.',
  );
}
