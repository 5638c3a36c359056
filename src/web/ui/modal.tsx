// The window over the page, and the form that most of them hold. The browser traps the focus, and gives it back.
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { asSignalboxError, type SignalboxError } from '../../protocol/errors.js';
import { useApp, useWords } from '../state/app.js';
import { Failure } from './notices.js';

export function Modal({ title, kind = 'form', children }: { title: string; kind?: string; children: ComponentChildren }) {
  const { modal } = useApp();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [dialog, shown] = [ref.current, modal.value];
    dialog?.showModal();
    dialog?.addEventListener('close', () => modal.value === shown && modal.set(null));
    // A stray tap beside a form must not lose what was typed into it.
    if (kind !== 'form') dialog?.addEventListener('mousedown', ({ target }) => target === dialog && dialog.close());
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} class={kind} aria-label={title}>
      {children}
    </dialog>
  );
}

/** A field's trimmed text; undefined if it is empty, or an unticked box. */
export type Fields = (name: string) => string | undefined;

export function Form(props: {
  title: string;
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** The window closes when this resolves, and shows the error if it rejects. */
  submit(field: Fields): Promise<unknown>;
  children: ComponentChildren;
}) {
  const [{ modal, fail }, { t }] = [useApp(), useWords()];
  const [state, setState] = useState<'busy' | SignalboxError>();

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (state === 'busy') return;
    const [data, shown] = [new FormData(event.target as HTMLFormElement), modal.value];
    setState('busy');
    try {
      await props.submit((name) => String(data.get(name) ?? '').trim() || undefined);
      if (modal.value === shown) modal.set(null);
    } catch (error) {
      if (modal.value === shown) setState(asSignalboxError(error));
      else fail(error);
    }
  }

  return (
    <Modal title={props.title}>
      <form onSubmit={submit}>
        <h2>{props.title}</h2>
        {props.children}
        {typeof state === 'object' && <Failure error={state} />}
        <footer>
          <button type="button" onClick={() => modal.set(null)}>
            {t('do.cancel')}
          </button>
          <button
            type="submit"
            class={props.danger ? 'danger' : 'primary'}
            disabled={props.disabled}
            aria-busy={state === 'busy'}
          >
            {props.action}
          </button>
        </footer>
      </form>
    </Modal>
  );
}

interface FieldProps {
  name: string;
  label: string;
  help?: string;
  /** With this it is a text area. */
  lines?: number;
  type?: 'datetime-local';
  required?: boolean;
  autofocus?: boolean;
  placeholder?: string;
  defaultValue?: string;
  maxLength?: number;
  pattern?: string;
  list?: string;
}

export function Field({ label, help, lines, list, type, ...rest }: FieldProps) {
  const id = useId();
  const common = {
    id,
    'aria-describedby': help && `${id}-help`,
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: false,
    ...rest,
  } as const;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {lines ? <textarea rows={lines} {...common} /> : <input type={type as 'text'} list={list as string} {...common} />}
      {help && <small id={`${id}-help`}>{help}</small>}
    </div>
  );
}

export function Select(props: {
  label: string;
  value: string;
  options: [value: string, label: string][];
  onChange(value: string): void;
  /** The options speak for themselves, so the label is for screen readers only. */
  bare?: boolean;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={props.bare ? 'unseen' : ''}>
        {props.label}
      </label>
      <select id={id} value={props.value} onChange={({ currentTarget }) => props.onChange(currentTarget.value)}>
        {props.options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </div>
  );
}

export const Check = ({ name, label }: { name: string; label: string }) => (
  <label class="check">
    <input type="checkbox" name={name} />
    {label}
  </label>
);
