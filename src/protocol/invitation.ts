// A pairing link: where a host is, a one-time code, and the fingerprint of its certificate.
// The secrets stand after `#`, which a browser sends to no server.
import { SignalboxError } from './errors.js';

export interface PairingLink {
  url: string;
  code: string;
  fingerprint: string;
}

export const formatLink = ({ url, code, fingerprint }: PairingLink) =>
  `${url.replace(/\/$/, '')}/#pair=${code}&key=${fingerprint}`;

export function parseLink(typed: string): PairingLink {
  const [, url = '', code = '', fingerprint] =
    /^((?:https?|nats|tls):\/\/[^\s#]+?)\/?#pair=([\w-]{1,100})&key=([\w-]{43})$/.exec(typed.trim()) ?? [];
  if (fingerprint && URL.canParse(url)) return { url, code, fingerprint };
  const hint = "Copy all that `signalbox pair` prints on that host, and put it in 'single quotes': a shell cuts it at the &.";
  throw new SignalboxError('invalid-params', 'That is not a whole pairing link.', hint);
}
