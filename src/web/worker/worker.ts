// The service worker: it lets the app start offline, and shows pushed notices. It never sees the token or a call.
import type { Notice } from '../../protocol/methods/push.js';
import { sessionHref } from '../state/routes.js';

declare const self: ServiceWorkerGlobalScope;
/** The files of the first page, from the build. The browser's own cache keeps the others once they have been used. */
declare const FIRST_PAGE: string[];

const { scope } = self.registration;
const CACHE = `${scope} ${FIRST_PAGE.join(' ')}`;
/** On a network that neither answers nor fails, the stored page is shown after this long. */
const PATIENCE_MS = 3000;

self.addEventListener('install', (event) => {
  event.waitUntil(
    caches
      .open(CACHE)
      .then((cache) => cache.addAll(FIRST_PAGE))
      .then(() => self.skipWaiting()),
  );
});

async function takeOver(): Promise<void> {
  for (const name of await caches.keys()) if (name.startsWith(`${scope} `) && name !== CACHE) await caches.delete(name);
  await self.clients.claim();
}

self.addEventListener('activate', (event) => event.waitUntil(takeOver()));

/** The page is the daemon's latest if it answers. A proxy whose daemon is down answers with an error. */
async function page(request: Request): Promise<Response> {
  const stored = await caches.match(scope, { cacheName: CACHE, ignoreVary: true });
  if (!stored) return fetch(request);
  const fresh = fetch(request).then(
    (response) => (response.status >= 500 ? stored : response),
    () => stored,
  );
  return Promise.race([fresh, new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MS, stored))]);
}

self.addEventListener('fetch', (event) => {
  const { request } = event;
  const [url] = request.url.split(/[?#]/);
  if (url === scope) event.respondWith(page(request));
  else if (FIRST_PAGE.some((name) => url === scope + name)) {
    event.respondWith(caches.match(request, { cacheName: CACHE, ignoreVary: true }).then((stored) => stored ?? fetch(request)));
  }
});

self.addEventListener('push', (event) => {
  if (!event.data) return;
  const { title, text, address, sessionId }: Notice = event.data.json();
  // A session's later notice takes the place of its earlier one.
  const options = {
    body: text,
    tag: sessionId || 'signalbox',
    renotify: true,
    icon: 'icon-192.png',
    data: address ? sessionHref(address) : '#/',
  };
  event.waitUntil(self.registration.showNotification(title, options));
});

async function show(href: string): Promise<unknown> {
  const [open] = await self.clients.matchAll({ type: 'window' });
  if (!open) return self.clients.openWindow(scope + href);
  open.postMessage(href);
  return open.focus();
}

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});
