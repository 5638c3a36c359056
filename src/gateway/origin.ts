// Which requests to a port are meant for us, and come from our own pages.
import type { IncomingHttpHeaders } from 'node:http';

const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/**
 * A foreign `Origin` is another site's page. A foreign `Host` is DNS rebinding, which cannot pass TLS.
 * A proxy may pass on its own name, with or without the port, or put ours.
 */
export function isOurs({ host = '', origin }: IncomingHttpHeaders, secure: boolean, publicUrl: URL | undefined): boolean {
  const direct = secure || LOOPBACK.test(host);
  if (!direct && ![publicUrl?.host, publicUrl?.hostname].includes(host.toLowerCase())) return false;
  return origin === undefined || origin === publicUrl?.origin || (direct && origin === `http${secure ? 's' : ''}://${host}`);
}

/** A request's URL, less the sub-path that a proxy may have left on it. */
export function withoutPrefix(url: string, publicUrl: URL | undefined): string {
  const prefix = publicUrl?.pathname.replace(/\/$/, '');
  return prefix && url.startsWith(`${prefix}/`) ? url.slice(prefix.length) : url;
}
