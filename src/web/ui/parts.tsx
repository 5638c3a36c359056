// Small pieces that several screens show.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { LOCAL_HOST } from '../../protocol/keys.js';
import type { SessionState } from '../../protocol/types.js';
import { useApp, useHostLabel, useWords, useWorld } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { hrefOf } from '../state/routes.js';
import { Icon, IconButton } from './icon.js';
import { Select } from './modal.js';

/** A shape and a word, as well as a colour. */
export const State = ({ state, brief }: { state: SessionState; brief?: boolean }) => {
  const word = useWords().t(`state.${state}`);
  return (
    <span class={`state ${state}`} title={brief ? word : undefined}>
      <Icon name={state} />
      <span class={brief ? 'unseen' : ''}>{word}</span>
    </span>
  );
};

export function Age({ at }: { at: string }) {
  useAtom(useApp().now);
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {useWords().age(at, Date.now())}
    </time>
  );
}

/** The last two parts of a path, which are what tells it from others. */
export const Folder = ({ path }: { path: string }) => (
  <span class="folder" title={path}>
    {path.split('/').filter(Boolean).slice(-2).join('/') || path}
  </span>
);

export function CopyButton({ text }: { text: string }) {
  const [{ fail }, { t }] = [useApp(), useWords()];
  const [copied, setCopied] = useState<string>();
  if (!navigator.clipboard) return null;
  const copy = () => void navigator.clipboard.writeText(text).then(() => setCopied(text), fail);
  return <IconButton icon={copied === text ? 'check' : 'copy'} label={t('do.copy')} onClick={copy} />;
}

export const PageHeader = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <header class="bar">
    <h1>{title}</h1>
    {children}
  </header>
);

export const SearchBox = (props: { label: string; value: string; onInput(value: string): void }) => (
  <label class="search">
    <Icon name="search" />
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={props.value}
      maxLength={2000}
      onInput={({ currentTarget }) => props.onInput(currentTarget.value)}
    />
  </label>
);

/** A screen's filters. They are part of its address. */
export function useQuery(): [Record<string, string | undefined>, (change: Record<string, string>) => void] {
  const { route, replace } = useApp();
  return [useAtom(route).query, (change) => replace(hrefOf({ ...route.value, query: { ...route.value.query, ...change } }))];
}

/** Nothing, while there is one host. As a filter it also offers all of them, as the empty name. */
export function HostSelect({ value, onChange, filter }: { value: string; onChange(host: string): void; filter?: boolean }) {
  const [{ t }, label, { hosts }] = [useWords(), useHostLabel(), useWorld()];
  const names = [...new Set([...(filter ? [''] : []), LOCAL_HOST, ...hosts.map(({ name }) => name), value])];
  if (names.length <= (filter ? 2 : 1)) return null;
  const options = names.map((name): [string, string] => [name, name ? label(name) : t('filter.hosts')]);
  return <Select label={t('field.host')} bare={filter} value={value} onChange={onChange} options={options} />;
}
