// The address of each screen. All of it is in the fragment, so the app works under any path, and no proxy logs a name. Pure.
export interface Route {
  page: string;
  /** What the page shows: a session's key, or a conversation's ref. */
  subject: string;
  tab: string;
  query: Record<string, string>;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function parseRoute(hash: string): Route {
  const [, path = '', query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const [page, subject = '', tab = ''] = path.split('/').map(decode);
  return { page: page || 'board', subject, tab, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function hrefOf({ page, subject = '', tab = '', query = {} }: Partial<Route> & { page: string }): string {
  const parts = [page === 'board' ? '' : page, subject, tab].filter(Boolean);
  const path = parts.map((part) => encodeURIComponent(part).replaceAll('%3A', ':').replaceAll('%40', '@')).join('/');
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${path}${search && `?${search}`}`;
}

export const sessionHref = (address: string, tab = '') => hrefOf({ page: 'session', subject: address, tab });

/** The screens that the navigation lists. */
export const SCREENS = ['board', 'history', 'usage', 'automation', 'hosts', 'settings'] as const;
