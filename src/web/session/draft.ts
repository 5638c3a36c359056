// What a person has written to a session but not sent. It lasts across reloads, and is the same in every tab.
import { del, get, set, type UseStore } from 'idb-keyval';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { useApp } from '../state/app.js';
import { Atom } from '../state/atom.js';
import type { Content } from '../state/outbox.js';
import { channel, followSetting, setting } from '../state/storage.js';

export type Draft = { text: Atom<string>; images: Atom<Content['images']> };

/** Keeps the images in step with the store, and so with other tabs. Returns the way to stop. */
function keepImages(identity: string, images: Draft['images'], store: UseStore, fail: (error: unknown) => void): () => void {
  const otherTabs = channel(`draft:${identity}`);
  let stored = images.value;
  let saving = Promise.resolve();
  async function load(first: boolean): Promise<void> {
    const before = saving;
    const kept = (await get<Content['images']>(identity, store)) ?? [];
    // A change made here meanwhile is the later one. Before the first load it knew nothing of what was kept.
    if (saving !== before) return first ? images.set([...kept, ...images.value]) : undefined;
    stored = kept;
    images.set(kept);
  }
  otherTabs.onmessage = () => load(false).catch(fail);
  load(true).catch(fail);
  const stop = images.listen((now) => {
    if (now === stored) return;
    saving = (now.length ? set(identity, now, store) : del(identity, store)).then(() => otherTabs.postMessage(null), fail);
  });
  return () => {
    stop();
    void saving.then(() => otherTabs.close());
  };
}

/** The text is stored as it is typed, with no wait in which a phone could close the page. */
export function useDraft(identity: string): Draft {
  const { drafts, fail } = useApp();
  const draft = useMemo(() => ({ text: setting(`draft:${identity}`), images: new Atom<Content['images']>([]) }), [identity]);
  useLayoutEffect(() => followSetting(`draft:${identity}`, draft.text), [draft]);
  useLayoutEffect(() => keepImages(identity, draft.images, drafts, fail), [draft]);
  return draft;
}

/** Adds to a draft, and loses none of it. */
export function append({ text, images }: Draft, content: Content): void {
  text.set([text.value, content.text].filter(Boolean).join('\n\n'));
  images.set([...images.value, ...content.images]);
}
