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

/** The code is always spent. A token that still works comes back, so that each `signalbox open` does not add a device. */
export async function pair(code: string, current: string): Promise<string> {
  const body = JSON.stringify({ code, name: deviceName(), token: current });
  const response = await fetch('pair', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  const { token, error }: { token?: string; error?: ErrorData } = await response.json().catch(() => ({}));
  if (token) return token;
  throw new SignalboxError(error?.code ?? 'daemon-unavailable', error?.message ?? `HTTP ${response.status}`, error?.hint);
}
