// The keys that work on every screen.
import { NewSession } from './board/new-session.js';
import { Palette } from './palette.js';
import type { App } from './state/app.js';

/** Whether a key belongs to an input method. Safari ends the composition first, and marks its Enter only by this code. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

/** Moves the focus among the screen's rows. */
function step(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main [data-row]')];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
}

export function followKeys({ modal }: App, signal: AbortSignal): void {
  const plain = new Map<string, () => void>([
    ['n', () => modal.set(<NewSession />)],
    ['/', () => document.querySelector<HTMLElement>('main [type=search], main .composer textarea')?.focus()],
    ['j', () => step(1)],
    ['k', () => step(-1)],
    ['b', () => location.assign('#/')],
  ]);
  const onKey = (event: KeyboardEvent) => {
    const { key = '', ctrlKey, metaKey, altKey, shiftKey } = event;
    const target = event.target as HTMLElement;
    // In a terminal Ctrl-K is the program's, and Ctrl-Shift-K is the way out.
    const palette = key.toLowerCase() === 'k' && (metaKey || (ctrlKey && (shiftKey || !target.closest('.xterm'))));
    const free = !(ctrlKey || metaKey || altKey || modal.value || target.closest('input, textarea, select'));
    const act = palette ? () => modal.set(modal.value ?? <Palette />) : free && plain.get(key);
    if (!act) return;
    event.preventDefault();
    act();
  };
  addEventListener('keydown', onKey, { signal });
}
