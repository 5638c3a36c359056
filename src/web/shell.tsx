// The frame around every screen of a paired browser.
import { clear } from 'idb-keyval';
import type { FunctionComponent } from 'preact';
import { useEffect, useErrorBoundary, useMemo } from 'preact/hooks';
import { asSignalboxError } from '../protocol/errors.js';
import { Board } from './board/board.js';
import { followKeys } from './keyboard.js';
import { SessionPage } from './session/page.js';
import { Sidebar } from './sidebar.js';
import { type App, AppContext, createApp, type Preferences, useAfter, useApp, useWords, useWorld } from './state/app.js';
import { useAtom } from './state/atom.js';
import { renewSubscription } from './state/push.js';
import { parseRoute } from './state/routes.js';
import { titleOf } from './state/world.js';
import { Icon, IconButton } from './ui/icon.js';
import { lazy } from './ui/lazy.js';
import { Empty, ErrorText, Failure } from './ui/notices.js';

const PAGES = new Map<string, FunctionComponent>([
  ['board', Board],
  ['session', SessionPage],
  ['history', lazy(async () => (await import('./history/history.js')).History)],
  ['usage', lazy(async () => (await import('./pages/usage.js')).Usage)],
  ['automation', lazy(async () => (await import('./automation/page.js')).Automation)],
  ['hosts', lazy(async () => (await import('./pages/hosts.js')).Hosts)],
  ['settings', lazy(async () => (await import('./pages/settings.js')).Settings)],
]);

/** Ages are shown in minutes. */
const TICK_MS = 30_000;
const TOAST_MS = 6000;

/** Ties the app to the browser's events. Returns the way to end it. */
function run(app: App): () => void {
  const { connection, route, modal, now } = app;
  const ended = new AbortController();
  const { signal } = ended;
  const tick = () => document.hidden || now.set(Date.now());
  const ticking = setInterval(tick, TICK_MS);
  const wake = () => {
    tick();
    if (!document.hidden) connection.probe();
  };
  for (const type of ['online', 'offline', 'visibilitychange']) addEventListener(type, wake, { signal });
  const navigate = () => {
    modal.set(null);
    route.set(parseRoute(location.hash));
  };
  addEventListener('hashchange', navigate, { signal });
  const open = ({ data }: MessageEvent<string>) => location.assign(data);
  navigator.serviceWorker?.addEventListener('message', open, { signal });
  followKeys(app, signal);
  connection.epoch.listen((epoch) => epoch === 1 && renewSubscription(app.call).catch(() => undefined));
  // What was typed here stays for the next pairing. What the daemon told us goes with the right to know it.
  const stop = connection.status.listen((status) => {
    if (status === 'revoked') void clear(connection.memory).finally(() => app.token.set(''));
  });
  return () => {
    stop();
    ended.abort();
    clearInterval(ticking);
    connection.close();
  };
}

function Title() {
  const [{ page, subject }, { sessions }, { term }] = [useAtom(useApp().route), useWorld(), useWords()];
  const waiting = sessions.filter(({ state }) => state === 'waiting').length;
  const session = sessions.find(({ address }) => address === subject);
  const name = session ? titleOf(session) : page !== 'board' && page !== 'session' && PAGES.has(page) && term('nav', page);
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ''}${name ? `${name} · ` : ''}Signalbox`;
    navigator.setAppBadge?.(waiting).catch(() => undefined);
  }, [waiting, name]);
  return null;
}

function LinkBanner() {
  const [{ connection }, { t }] = [useApp(), useWords()];
  if (!useAfter(useAtom(connection.status) !== 'online', 1000)) return null;
  return (
    <div class="banner" role="status">
      <Icon name="unreachable" />
      {t('link.offline')}
    </div>
  );
}

function Toast() {
  const [{ toast }, { t }] = [useApp(), useWords()];
  const shown = useAtom(toast);
  const failed = shown instanceof Error;
  useEffect(() => {
    const timer = shown && !failed ? setTimeout(() => toast.set(undefined), TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toasts" role="status">
      {shown && (
        <div class="toast">
          <Icon name={failed ? 'alert' : 'check'} />
          <p>{failed ? <ErrorText error={shown} /> : shown.text}</p>
          <IconButton icon="close" label={t('do.dismiss')} onClick={() => toast.set(undefined)} />
        </div>
      )}
    </div>
  );
}

function Page({ name }: { name: string }) {
  const { t } = useWords();
  const [error, retry] = useErrorBoundary();
  const Shown = PAGES.get(name);
  if (error) return <Failure error={asSignalboxError(error)} retry={retry} />;
  return Shown ? <Shown /> : <Empty icon="unknown" title={t('page.unknown')} />;
}

const Modals = () => useAtom(useApp().modal);

export function Shell({ preferences }: { preferences: Preferences }) {
  const app = useMemo(() => createApp(preferences), []);
  useEffect(() => run(app), []);
  const { page, subject } = useAtom(app.route);
  return (
    <AppContext.Provider value={app}>
      <div class={`app ${subject ? 'deep' : ''}`}>
        <Sidebar />
        <main>
          <LinkBanner />
          <Page key={page} name={page} />
          <Toast />
        </main>
      </div>
      <Modals />
      <Title />
    </AppContext.Provider>
  );
}
