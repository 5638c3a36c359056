// A conversation: replies as Markdown, prompts as they were typed, and tool calls folded.
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Message } from '../../protocol/types.js';
import { useWords } from '../state/app.js';
import { Icon } from '../ui/icon.js';
import { lazy } from '../ui/lazy.js';
import { CopyButton } from '../ui/parts.js';
import { Virtual } from '../ui/virtual.js';
import { isStep, type Row, rowsOf } from './rows.js';

export const Markdown = lazy(
  async () => (await import('../ui/markdown.js')).Markdown,
  ({ text }) => <div class="markdown unparsed">{text}</div>,
);

const FOLDED_UNITS = 1500;

/** A prompt. A long one is folded. */
export function Bubble({ text, tone = '' }: { text: string; tone?: string }) {
  const { t } = useWords();
  const [whole, setWhole] = useState(false);
  const folded = !whole && text.length > FOLDED_UNITS;
  return (
    <div class={`bubble ${tone}`} dir="auto">
      {folded ? `${text.slice(0, FOLDED_UNITS)}… ` : text}
      {folded && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          {t('do.expand')}
        </button>
      )}
    </div>
  );
}

function Steps({ messages }: Row) {
  const { t } = useWords();
  const [open, setOpen] = useState(false);
  const calls = messages.filter(({ kind }) => kind === 'call');
  return (
    <details class="steps" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <code class="name">{(calls.at(-1) ?? messages[0]).text.slice(0, 200)}</code>
        {calls.length > 1 && <small>{t('talk.calls', { count: calls.length })}</small>}
      </summary>
      {open &&
        messages.map(({ kind, text }, index) => (
          <pre key={index} class={kind} tabIndex={0}>
            {text}
          </pre>
        ))}
    </details>
  );
}

function Said({ message, footer }: { message: Message; footer: ComponentChildren }) {
  const { moment } = useWords();
  const { kind, text, at } = message;
  if (kind === 'note') return <p class="note">{text}</p>;
  if (kind === 'reply') {
    return (
      <div class="reply">
        <Markdown text={text} />
        <CopyButton text={text} />
      </div>
    );
  }
  return (
    <div class="prompt">
      <Bubble text={text} tone={kind === 'command' ? 'command' : ''} />
      <footer>
        <time dateTime={at}>{moment(at)}</time>
        {footer}
      </footer>
    </div>
  );
}

export function Messages(props: {
  messages: Message[];
  first?: number;
  from: 'top' | 'bottom';
  footerOf?(prompt: Message): ComponentChildren;
}) {
  const rows = useMemo(() => rowsOf(props.messages, props.first), [props.messages]);
  return (
    <Virtual items={rows} rowHeight={90} from={props.from} placeOf={({ place }) => place}>
      {(row) => {
        const [message] = row.messages;
        if (isStep(message)) return <Steps key={row.place} {...row} />;
        return <Said key={row.place} message={message} footer={message.kind === 'prompt' && props.footerOf?.(message)} />;
      }}
    </Virtual>
  );
}
