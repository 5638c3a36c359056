import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { SignalboxError } from '../../protocol/errors.js';
import { cleanText } from '../../protocol/text.js';
import type { Session } from '../../protocol/types.js';
import { SendOptions } from '../automation/options.js';
import { isComposing } from '../keyboard.js';
import { useApp, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import type { Content } from '../state/outbox.js';
import { titleOf } from '../state/world.js';
import { Icon, IconButton } from '../ui/icon.js';
import type { Draft } from './draft.js';
import { fit, IMAGE_TYPES, readImage, Thumbnail } from './images.js';

/** On a screen keyboard Enter is the only way to a new line. */
const hasKeyboard = () => matchMedia('(pointer: fine)').matches;

export function Composer({ session, draft, onSent }: { session: Session; draft: Draft; onSent(): void }) {
  const [{ outbox, call, targetOf, fail, modal }, { t }] = [useApp(), useWords()];
  const [text, images] = [useAtom(draft.text), useAtom(draft.images)];
  const [chosen, setChosen] = useState<'command' | 'steer'>();
  const [area, picker, storing] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null), useRef(false)];
  const working = session.state === 'working';
  // A prompt is literal, even one that begins with a slash, unless the person says otherwise.
  const offered = /^\/\w/.test(text) && !images.length ? 'command' : working && text ? 'steer' : undefined;
  const way = chosen === offered && offered ? { [offered]: true } : {};

  useEffect(() => void (hasKeyboard() && area.current?.focus()), []);
  useLayoutEffect(() => {
    const element = area.current as HTMLElement;
    element.style.height = '0';
    element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  async function send(by: (content: Content) => Promise<unknown> = (content) => outbox.post(session, content)): Promise<void> {
    const content = { text: draft.text.value, images: draft.images.value };
    if (!content.text.trim() || storing.current) return;
    storing.current = true;
    try {
      await by({ ...content, text: cleanText(content.text), ...way });
      // What was typed while it was being stored stays.
      draft.text.set(draft.text.value.replace(content.text, ''));
      draft.images.set(draft.images.value.filter((image) => !content.images.includes(image)));
      setChosen(undefined);
      onSent();
    } finally {
      storing.current = false;
    }
  }

  async function attach(files: File[]): Promise<void> {
    const usable = files.every(({ type }) => IMAGE_TYPES.includes(type));
    const added = usable ? await Promise.all(files.map(readImage)) : [];
    if (!usable || !fit([...draft.images.value, ...added])) throw new SignalboxError('invalid-image', t('compose.limits'));
    draft.images.set([...draft.images.value, ...added]);
  }

  function take(event: Event, files: FileList | null | undefined): void {
    if (!files?.length) return;
    event.preventDefault();
    attach([...files]).catch(fail);
    if (picker.current) picker.current.value = '';
  }

  function submit(event: Event): void {
    event.preventDefault();
    send().catch(fail);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return;
    if (event.key === 'Escape') area.current?.blur();
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey || (hasKeyboard() && !event.shiftKey))) submit(event);
  }

  const label = t('compose.to', { name: titleOf(session) });
  return (
    <form
      class="composer"
      onSubmit={submit}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => take(event, event.dataTransfer?.files)}
    >
      <div class="thumbnails">
        {images.map((image, index) => (
          <Thumbnail key={index} image={image} remove={() => draft.images.set(images.toSpliced(index, 1))} />
        ))}
      </div>
      <textarea
        ref={area}
        rows={1}
        dir="auto"
        value={text}
        aria-label={label}
        placeholder={label}
        onInput={({ currentTarget }) => draft.text.set(currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={(event) => take(event, event.clipboardData?.files)}
      />
      <div class="tools">
        <input
          ref={picker}
          type="file"
          accept={IMAGE_TYPES.join()}
          multiple
          hidden
          onChange={(event) => take(event, event.currentTarget.files)}
        />
        <IconButton icon="image" label={t('compose.image')} onClick={() => picker.current?.click()} />
        <IconButton
          icon="clock"
          label={t('compose.options')}
          disabled={!text.trim()}
          onClick={() => modal.set(<SendOptions session={session} draft={draft} send={send} />)}
        />
        {offered && (
          <label class="check">
            <input
              type="checkbox"
              checked={chosen === offered}
              onChange={() => setChosen(chosen === offered ? undefined : offered)}
            />
            {t(`compose.${offered}`)}
          </label>
        )}
        <span class="gap" />
        {working && (
          <IconButton
            icon="stopped"
            label={t('act.interrupt')}
            onClick={() => call('chat.interrupt', { ...targetOf(session), keepQueue: true }).catch(fail)}
          />
        )}
        {/* Taking the focus would close a phone's keyboard. */}
        <button
          type="submit"
          class="primary square"
          aria-label={t('compose.send')}
          disabled={!text.trim()}
          onMouseDown={(event) => event.preventDefault()}
        >
          <Icon name="send" />
        </button>
      </div>
    </form>
  );
}
