// The web app's entry: it pairs if the address says so, and then shows the app or says how to pair.
import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { asSignalboxError, type SignalboxError } from '../protocol/errors.js';
import { Unpaired } from './pages/unpaired.js';
import { Shell } from './shell.js';
import { type Preferences, WordsContext } from './state/app.js';
import { Atom, useAtom } from './state/atom.js';
import { codeIn, pair } from './state/pairing.js';
import { sharedSetting } from './state/storage.js';
import { loadWords, type Words } from './text/words.js';

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

function Root({ preferences, spoken }: { preferences: Preferences; spoken: Atom<Words> }) {
  const [token, theme, words] = [useAtom(preferences.token), useAtom(preferences.theme), useAtom(spoken)];
  const [pairing, setPairing] = useState<boolean | SignalboxError>(codeIn(location.hash) !== null);
  document.documentElement.style.colorScheme = theme;
  document.documentElement.lang = words.locale;

  function pairWith(code: string): void {
    setPairing(true);
    pair(code, preferences.token.value).then(
      (fresh) => {
        preferences.token.set(fresh);
        setPairing(false);
      },
      (error) => setPairing(asSignalboxError(error)),
    );
  }

  useEffect(() => {
    const takeCode = () => {
      const code = codeIn(location.hash);
      if (code === null) return;
      history.replaceState(null, '', '#/');
      pairWith(code);
    };
    takeCode();
    addEventListener('hashchange', takeCode);
  }, []);

  return (
    <WordsContext.Provider value={words}>
      {token && pairing !== true ? (
        <Shell key={token} preferences={preferences} />
      ) : (
        <Unpaired pairing={pairing} pair={pairWith} />
      )}
    </WordsContext.Provider>
  );
}

/** Safari lays its keyboard over the page, where other browsers shrink the page. The app fills what is left in view. */
function followKeyboard(viewport: VisualViewport): void {
  const fit = () => {
    const { style } = document.documentElement;
    const zoomed = viewport.scale > 1.01;
    style.setProperty('--view-height', zoomed ? '' : `${viewport.height}px`);
    style.setProperty('--view-top', zoomed ? '' : `${viewport.offsetTop}px`);
  };
  for (const type of ['resize', 'scroll']) viewport.addEventListener(type, fit);
}

function registerWorker(): void {
  const rules = { createScriptURL: (_: string) => 'worker.js' };
  const policy = typeof trustedTypes === 'undefined' ? rules : trustedTypes.createPolicy('worker', rules);
  // Only a secure context has service workers. The app works without one, less push and starting offline.
  navigator.serviceWorker?.register(policy.createScriptURL('')).catch(() => undefined);
}

/** Browsers withhold this from a page that is served over plain HTTP, though not the randomness for it. */
function randomUUID() {
  const hex = (length: number) =>
    Array.from(crypto.getRandomValues(new Uint8Array(length)), (byte) => (byte % 16).toString(16)).join('');
  return `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(12)}` as const;
}

crypto.randomUUID ??= randomUUID;
const preferences = { token: sharedSetting('token'), language: sharedSetting('language'), theme: sharedSetting('theme') };
const wordsNow = () => loadWords([preferences.language.value, ...navigator.languages]);

// Not a top-level await: a catalogue's chunk may import this one, and would wait for it.
void wordsNow().then((words) => {
  const spoken = new Atom(words);
  preferences.language.listen(() => void wordsNow().then((next) => spoken.set(next)));
  render(<Root preferences={preferences} spoken={spoken} />, document.body.appendChild(document.createElement('div')));
  if (visualViewport) followKeyboard(visualViewport);
  registerWorker();
});
