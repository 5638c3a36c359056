// The way to every screen and session. On a phone it is a bar of tabs.
import { useMemo } from 'preact/hooks';
import type { Session } from '../protocol/types.js';
import { Palette } from './palette.js';
import { useApp, useHostLabel, useLoad, useWords, useWorld } from './state/app.js';
import { useAtom } from './state/atom.js';
import { hrefOf, SCREENS, sessionHref } from './state/routes.js';
import { grouped, identityOf, titleOf } from './state/world.js';
import { Icon } from './ui/icon.js';
import { Select } from './ui/modal.js';
import { State } from './ui/parts.js';
import { Virtual } from './ui/virtual.js';

/** The standing selection: whose session a bare name means. It also narrows the board. */
export function AgentPicker() {
  const [{ agent, call }, { t }, { sessions }] = [useApp(), useWords(), useWorld()];
  const picked = useAtom(agent);
  const configured = useLoad(() => call('agents.list'), []).value ?? [];
  const ids = new Set([...configured.map(({ id }) => id), ...sessions.map(({ agentId }) => agentId), picked]);
  const options = [...ids]
    .filter(Boolean)
    .sort()
    .map((id): [string, string] => [id, id]);
  return (
    <Select
      bare
      label={t('field.agent')}
      value={picked}
      onChange={(id) => agent.set(id)}
      options={[['', t('filter.agents')], ...options]}
    />
  );
}

function Entry({ session, current }: { session: Session; current: boolean }) {
  const [label, words] = [useHostLabel(), useWords()];
  const { address, state, agentId, host } = session;
  const where = [agentId !== 'main' && agentId, host !== 'local' && label(host)].filter(Boolean).join(' · ');
  return useMemo(
    () => (
      <a href={sessionHref(address)} aria-current={current && 'page'} title={address}>
        <State state={state} brief />
        <span class="name">{titleOf(session)}</span>
        <small>{where}</small>
      </a>
    ),
    [session, current, where, words],
  );
}

export function Sidebar() {
  const [{ route, modal, agent }, { t }, { sessions }] = [useApp(), useWords(), useWorld()];
  const [{ page, subject }, picked] = [useAtom(route), useAtom(agent)];
  const waiting = sessions.filter(({ state }) => state === 'waiting').length;
  const listed = grouped(sessions.filter(({ agentId }) => !picked || agentId === picked)).flatMap(([, members]) => members);
  return (
    <nav class="sidebar" aria-label="Signalbox">
      <div class="brand wide-only">
        <img src="icon.svg" alt="" />
        Signalbox
      </div>
      <button type="button" class="jump wide-only" onClick={() => modal.set(<Palette />)}>
        <Icon name="search" />
        {t('palette.title')}
        <kbd>{navigator.userAgent.includes('Mac') ? '⌘K' : 'Ctrl K'}</kbd>
      </button>
      <div class="screens">
        {SCREENS.map((screen) => (
          <a key={screen} href={hrefOf({ page: screen })} aria-current={page === screen && 'page'}>
            <Icon name={screen} />
            <span class="name">{t(`nav.${screen}`)}</span>
            {screen === 'board' && waiting > 0 && <b class="count">{waiting}</b>}
          </a>
        ))}
      </div>
      <div class="picker wide-only">
        <AgentPicker />
      </div>
      <div class="entries scroll wide-only">
        <Virtual items={listed} rowHeight={30}>
          {(session) => <Entry key={identityOf(session)} session={session} current={session.address === subject} />}
        </Virtual>
      </div>
    </nav>
  );
}
