// What the browser keeps. Several daemons may share an origin under different paths, so each name holds the path.
import { createStore, type UseStore } from 'idb-keyval';
import { Atom } from './atom.js';

/** The address that the app was served from, with its last slash. */
export const baseUrl = () => new URL('.', location.href);

const scoped = (name: string) => `signalbox:${baseUrl().pathname}:${name}`;

const readSetting = (name: string) => localStorage.getItem(scoped(name)) ?? '';

function writeSetting(name: string, value: string): void {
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
  // What came from another tab is not written back: that tab may have moved on.
  atom.listen((value) => value !== readSetting(name) && writeSetting(name, value));
  return atom;
}

/** Brings other tabs' changes of a setting to its atom. Returns the way to stop. */
export function followSetting(name: string, atom: Atom<string>): () => void {
  const follow = ({ key }: StorageEvent) => (key === null || key === scoped(name)) && atom.set(readSetting(name));
  addEventListener('storage', follow);
  return () => removeEventListener('storage', follow);
}

/** A setting that all tabs share, for as long as the page lives. */
export function sharedSetting(name: string): Atom<string> {
  const atom = setting(name);
  followSetting(name, atom);
  return atom;
}

/** For what is too large for a setting. */
export const shelf = (name: string): UseStore => createStore(scoped(name), name);
export const channel = (name: string) => new BroadcastChannel(scoped(name));
