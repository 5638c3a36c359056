// Trades a one-time link for this browser's own token.
import { type ErrorData, SignalboxError } from '../../protocol/errors.js';

/** The code in a pairing link, or in its fragment alone. */
export const codeIn = (link: string) => new URLSearchParams(link.split('#')[1]).get('pair');

const BROWSERS = { Edg: 'Edge', Firefox: 'Firefox', FxiOS: 'Firefox', Chrome: 'Chrome', CriOS: 'Chrome', Safari: 'Safari' };
const SYSTEMS = { iPhone: 'iPhone', iPad: 'iPad', Android: 'Android', Mac: 'Mac', Windows: 'Windows', Linux: 'Linux' };

/** What the list of devices calls this one. */
function deviceName(): string {
  const first = (names: object) => Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  return [first(BROWSERS) ?? 'Browser', first(SYSTEMS)].filter(Boolean).join(', ');
}

const post = (path: string, body: object, headers = {}) =>
  fetch(path, { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) });

/** A browser whose token still works keeps it, so that each `signalbox open` does not add a device. */
export async function pair(code: string, current: string): Promise<string> {
  const hello = { jsonrpc: '2.0', id: 1, method: 'hello' };
  if (current && (await post('rpc', hello, { authorization: `Bearer ${current}` })).ok) return current;
  const response = await post('pair', { code, name: deviceName() });
  const { token, error }: { token?: string; error?: ErrorData } = await response.json().catch(() => ({}));
  if (token) return token;
  throw new SignalboxError(error?.code ?? 'daemon-unavailable', error?.message ?? `HTTP ${response.status}`, error?.hint);
}
