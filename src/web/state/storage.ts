// What the browser keeps. Several daemons may share an origin under different paths, so each name holds the path.
import { createStore, type UseStore } from 'idb-keyval';
import { Atom } from './atom.js';

/** The address that the app was served from, with its last slash. */
export const baseUrl = () => new URL('.', location.href);

const scoped = (name: string) => `signalbox:${baseUrl().pathname}:${name}`;

export const readSetting = (name: string) => localStorage.getItem(scoped(name)) ?? '';

export function writeSetting(name: string, value: string): void {
  try {
    if (value) return localStorage.setItem(scoped(name), value);
  } catch {
    // Too large to keep, as a draft of megabytes is. It lives on in the page, and an older value must not come back in its place.
  }
  localStorage.removeItem(scoped(name));
}

/** A word that lasts across reloads. It is empty until it is set. */
export function setting(name: string): Atom<string> {
  const atom = new Atom(readSetting(name));
  atom.listen((value) => writeSetting(name, value));
  return atom;
}

/** The same, and a change in one tab reaches the others. */
export function sharedSetting(name: string): Atom<string> {
  const atom = setting(name);
  addEventListener('storage', () => atom.set(readSetting(name)));
  return atom;
}

/** For what is too large for a setting. */
export const shelf = (name: string): UseStore => createStore(scoped(name), name);
export const channel = (name: string) => new BroadcastChannel(scoped(name));
