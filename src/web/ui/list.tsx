// A titled list of things that can be ended.
import type { ComponentChildren } from 'preact';
import { useApp } from '../state/app.js';
import { IconButton } from './icon.js';
import { Form } from './modal.js';
import { Prose } from './notices.js';

export const Section = ({
  title,
  action,
  children,
}: {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}) => (
  <section aria-label={title}>
    <header>
      <h2>{title}</h2>
      {action}
    </header>
    {children}
  </section>
);

export const List = <T,>({ items, none, children }: { items: T[]; none: string; children(item: T): ComponentChildren }) =>
  items.length ? (
    <ul class="card items">{items.map(children)}</ul>
  ) : (
    <p class="card none">
      <Prose text={none} />
    </p>
  );

/** A button that asks first. */
export function Remove({ label, question, remove }: { label: string; question: string; remove(): Promise<unknown> }) {
  const { modal } = useApp();
  const form = (
    <Form danger title={label} action={label} submit={remove}>
      <p>{question}</p>
    </Form>
  );
  return <IconButton icon="trash" label={label} onClick={() => modal.set(form)} />;
}
