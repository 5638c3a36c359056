// The command palette: every session, screen and action, by typing a few letters.
import { useEffect, useMemo, useState } from 'preact/hooks';
import { NewSession } from './board/new-session.js';
import { isComposing } from './keyboard.js';
import { actionsFor } from './session/actions.js';
import { useApp, useHostLabel, useWords, useWorld } from './state/app.js';
import { hrefOf, SCREENS, sessionHref } from './state/routes.js';
import { grouped, identityOf, matches, titleOf } from './state/world.js';
import { Icon, type IconName } from './ui/icon.js';
import { Modal } from './ui/modal.js';

interface Choice {
  /** Its identity, where the label is not. */
  id?: string;
  icon: IconName;
  label: string;
  detail?: string;
  /** Searched, but not shown. */
  also?: string;
  run(): void;
}

const MOST_SHOWN = 50;

const idOf = (choice: Choice | undefined) => choice && (choice.id ?? choice.label);

function useChoices(query: string): Choice[] {
  const [app, words, { sessions }, hostLabel] = [useApp(), useWords(), useWorld(), useHostLabel()];
  const { t } = words;
  const go = (href: string) => () => location.assign(href);
  const shown = sessions.find(({ address }) => address === app.route.value.subject);
  const all: Choice[] = [
    ...grouped(sessions).flatMap(([, members]) =>
      members.map((session) => ({
        id: identityOf(session),
        icon: session.state,
        label: titleOf(session),
        detail: [t(`state.${session.state}`), session.agentId, hostLabel(session.host)].join(' · '),
        also: session.address,
        run: go(sessionHref(session.address)),
      })),
    ),
    { icon: 'plus', label: t('new.title'), run: () => app.modal.set(<NewSession />) },
    ...(shown
      ? actionsFor(shown, app, words).map((action): Choice => ({ ...action, icon: 'chevron', detail: titleOf(shown) }))
      : []),
    ...SCREENS.map((page) => ({ icon: page, label: t(`nav.${page}`), run: go(hrefOf({ page })) })),
  ];
  const named = (choice: Choice) => Number(matches(query, choice.label));
  const found = all.filter(({ label, detail, also }) => matches(query, label, detail, also)).sort((a, b) => named(b) - named(a));
  const search: Choice = {
    icon: 'search',
    label: t('palette.search', { query }),
    run: go(hrefOf({ page: 'history', query: { q: query } })),
  };
  return [...found.slice(0, MOST_SHOWN), ...(query.trim() ? [search] : [])];
}

export function Palette() {
  const [{ modal }, { t }] = [useApp(), useWords()];
  const [{ query, picked }, setState] = useState<{ query: string; picked?: string | undefined }>({ query: '' });
  const choices = useChoices(query);
  // Sessions change places as their states do. The selection stays with its choice, and is nowhere if that has gone.
  const first = useMemo(() => idOf(choices[0]), [query]);
  const at = choices.findIndex((choice) => idOf(choice) === (picked ?? first));
  useEffect(() => document.getElementById(`choice-${at}`)?.scrollIntoView({ block: 'nearest' }), [at, query]);

  function choose(choice: Choice | undefined): void {
    modal.set(null);
    choice?.run();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (isComposing(event) || (!move && event.key !== 'Enter')) return;
    event.preventDefault();
    if (move) setState({ query, picked: idOf(choices.at(at < 0 ? 0 : (at + move) % choices.length)) });
    else if (at >= 0) choose(choices[at]);
  }

  return (
    <Modal title={t('palette.title')} kind="palette">
      <input
        role="combobox"
        aria-expanded
        aria-controls="choices"
        aria-activedescendant={at < 0 ? undefined : `choice-${at}`}
        aria-label={t('palette.hint')}
        placeholder={t('palette.hint')}
        value={query}
        onInput={({ currentTarget }) => setState({ query: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <div id="choices" role="listbox" aria-label={t('palette.title')}>
        {choices.map((choice, index) => (
          <button
            key={idOf(choice)}
            id={`choice-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === at}
            onClick={() => choose(choice)}
          >
            <span class={`state ${choice.icon}`}>
              <Icon name={choice.icon} />
            </span>
            <span class="name">{choice.label}</span>
            <small>{choice.detail}</small>
          </button>
        ))}
      </div>
    </Modal>
  );
}
