// The keys that a phone's keyboard lacks. Pure.
const arrow = (letter: string) => (applicationMode: boolean) => `\x1b${applicationMode ? 'O' : '['}${letter}`;

export const KEYS: [face: string, bytes: (applicationMode: boolean) => string][] = [
  ['Esc', () => '\x1b'],
  ['Tab', () => '\t'],
  ['⇧Tab', () => '\x1b[Z'],
  ['←', arrow('D')],
  ['↑', arrow('A')],
  ['↓', arrow('B')],
  ['→', arrow('C')],
];

/** What a terminal sends for a key while Ctrl is held. */
export function withCtrl(keys: string): string {
  if (/^[ @-_a-z]$/.test(keys)) return String.fromCharCode(keys.charCodeAt(0) & 0x1f);
  return keys.replace(/^\x1b[[O]([A-D])$/, '\x1b[1;5$1');
}
