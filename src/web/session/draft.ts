// What a person has written to a session but not sent. It lasts across reloads.
import { del, get, set } from 'idb-keyval';
import { useEffect, useMemo } from 'preact/hooks';
import { useApp } from '../state/app.js';
import { Atom } from '../state/atom.js';
import type { Content } from '../state/outbox.js';
import { setting } from '../state/storage.js';

export type Draft = { text: Atom<string>; images: Atom<Content['images']> };

/** The text is stored as it is typed, with no wait in which a phone could close the page. */
export function useDraft(identity: string): Draft {
  const { drafts, fail } = useApp();
  const draft = useMemo(() => ({ text: setting(`draft:${identity}`), images: new Atom<Content['images']>([]) }), [identity]);
  useEffect(() => {
    get(identity, drafts).then((kept) => kept && draft.images.set([...kept, ...draft.images.value]), fail);
    return draft.images.listen((images) => (images.length ? set(identity, images, drafts) : del(identity, drafts)).catch(fail));
  }, [draft]);
  return draft;
}

/** Adds to a draft, and loses none of it. */
export function append({ text, images }: Draft, content: Content): void {
  text.set([text.value, content.text].filter(Boolean).join('\n\n'));
  images.set([...images.value, ...content.images]);
}
