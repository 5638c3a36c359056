// What every component may use. main.tsx makes it.
import { type ComponentChild, createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { asSignalboxError, type SignalboxError } from '../../protocol/errors.js';
import { resolveKey } from '../../protocol/keys.js';
import type { Session } from '../../protocol/types.js';
import type { Words } from '../text/words.js';
import { Atom, useAtom } from './atom.js';
import { Connection } from './connection.js';
import { Outbox } from './outbox.js';
import { parseRoute } from './routes.js';
import { setting, shelf } from './storage.js';
import { identityOf, labelOf, type World } from './world.js';

export interface Preferences {
  token: Atom<string>;
  language: Atom<string>;
  theme: Atom<string>;
}

export function createApp(preferences: Preferences) {
  const connection = new Connection(preferences.token.value);
  const route = new Atom(parseRoute(location.hash));
  const agent = setting('agent');
  const toast = new Atom<{ text: string } | SignalboxError | undefined>(undefined);
  return {
    ...preferences,
    ...{ connection, route, agent, toast },
    call: connection.call,
    outbox: new Outbox(connection),
    drafts: shelf('drafts'),
    modal: new Atom<ComponentChild>(null),
    /** Moves on now and then while the page is in view, for the ages that it shows. */
    now: new Atom(Date.now()),
    /** What a key means, given the picker. A session's address names its agent, and so means that session whatever is picked. */
    target: (key: string) => resolveKey(key, agent.value),
    /** This session and no other: by the name that it was last heard to have, and by its id in case another has that by now. */
    targetOf(session: Session) {
      const latest = connection.world.value?.sessions.find((other) => identityOf(other) === identityOf(session));
      return { ...resolveKey((latest ?? session).address), ifId: session.id };
    },
    fail: (error: unknown) => toast.set(asSignalboxError(error)),
    /** Changes the address without a step in the browser's history. */
    replace(href: string) {
      history.replaceState(null, '', href);
      route.set(parseRoute(href));
    },
  };
}

export type App = ReturnType<typeof createApp>;

export const AppContext = createContext(undefined as unknown as App);
export const WordsContext = createContext(undefined as unknown as Words);
export const useApp = () => useContext(AppContext);
export const useWords = () => useContext(WordsContext);

export const useWorld = (): World => useAtom(useApp().connection.world) ?? { sessions: [], hosts: [] };

/** What people call a host. */
export function useHostLabel(): (name: string) => string {
  const [{ connection }, { t }] = [useApp(), useWords()];
  return (name) => labelOf(connection.world.value ?? { sessions: [], hosts: [] }, name) ?? t('host.local');
}

export interface Loaded<T> {
  /** The latest that came. It stays while the next is on its way. */
  value: T | undefined;
  error: SignalboxError | undefined;
  loading: boolean;
  reload(): void;
}

/** Fetches again when an input changes, and after each gap. One fetch runs at a time, and only the latest inputs' error shows. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): Loaded<T> {
  const epoch = useAtom(useApp().connection.epoch);
  const [state, setState] = useState<Omit<Loaded<T>, 'reload'>>({ value: undefined, error: undefined, loading: true });
  const [round, setRound] = useState(0);
  // A fetch that left over a dead link may never end, so each epoch has its own line.
  const line = useMemo(() => ({ last: Promise.resolve() }), [epoch]);
  const current = useRef(line);
  current.current = line;
  useLayoutEffect(() => {
    let wanted = true;
    setState((old) => ({ ...old, loading: true }));
    line.last = line.last.then(async () => {
      if (!wanted) return;
      const outcome = await load().then(
        (value) => ({ value, error: undefined }),
        (error) => ({ error: asSignalboxError(error) }),
      );
      if (wanted) setState((old) => ({ ...old, ...outcome, loading: false }));
      // While the inputs change faster than answers come, the latest answer is better than none.
      else if (!outcome.error && current.current === line) setState((old) => ({ ...old, ...outcome }));
    });
    return () => {
      wanted = false;
    };
  }, [line, round, ...inputs]);
  return { ...state, reload: () => setRound((count) => count + 1) };
}

/** Calls the latest `listener` at each change of an atom. */
export function useListener<T>(atom: Atom<T>, listener: (value: T) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useEffect(() => atom.listen((value) => latest.current(value)), [atom]);
}

/** True once `on` has been so for this long: for notices that would only flicker if they showed at once. */
export function useAfter(on: boolean, ms: number): boolean {
  const [late, setLate] = useState(false);
  useEffect(() => {
    setLate(false);
    const timer = on ? setTimeout(() => setLate(true), ms) : undefined;
    return () => clearTimeout(timer);
  }, [on, ms]);
  return on && late;
}
