// Every session on every host. Those that need a person come first, with their dialogs.
import { useMemo } from 'preact/hooks';
import type { Session } from '../../protocol/types.js';
import { Palette } from '../palette.js';
import { DialogCard } from '../session/dialog.js';
import { Strays } from '../session/sends.js';
import { AgentPicker } from '../sidebar.js';
import { useApp, useHostLabel, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { sessionHref } from '../state/routes.js';
import { grouped, identityOf, matches, nameOf, titleOf } from '../state/world.js';
import { Icon, IconButton } from '../ui/icon.js';
import { Empty, HostsAway, Loading, Notice } from '../ui/notices.js';
import { Age, Folder, HostSelect, PageHeader, SearchBox, State, useQuery } from '../ui/parts.js';
import { Virtual } from '../ui/virtual.js';
import { Marks } from './marks.js';
import { NewSession } from './new-session.js';

function Row({ session }: { session: Session }) {
  const [words, host] = [useWords(), useHostLabel()(session.host)];
  return useMemo(
    () => (
      <a class="row session-row" href={sessionHref(session.address)} data-row>
        <State state={session.state} />
        <span class="title">
          <b class="name">{titleOf(session)}</b>
          {session.label && <small class="name wide-only">{nameOf(session)}</small>}
          <Marks session={session} />
        </span>
        <span class="facts">
          <span>{session.agentId}</span>
          <span>{session.tool}</span>
          <span>{host}</span>
          <Folder path={session.cwd} />
        </span>
        <Age at={session.stateSince} />
      </a>
    ),
    [session, host, words],
  );
}

const Card = ({ session, before }: { session: Session; before: Session[] }) => (
  <article class="card asking" aria-label={session.address}>
    <Row session={session} />
    {session.dialog && (
      <DialogCard
        brief
        key={session.dialog.id}
        session={session}
        dialog={session.dialog}
        place={before.map(({ dialog }) => dialog?.id).join()}
      />
    )}
  </article>
);

function Sessions({ sessions }: { sessions: Session[] }) {
  const { t } = useWords();
  return grouped(sessions).map(([group, members]) => (
    <section key={group} aria-label={t(`group.${group}`)}>
      <h2>
        {t(`group.${group}`)} <small>{members.length}</small>
      </h2>
      {group === 'waiting' ? (
        <div class="cards">
          {members.map((session, index) => (
            <Card key={identityOf(session)} session={session} before={members.slice(0, index)} />
          ))}
        </div>
      ) : (
        <div class="card">
          <Virtual items={members} rowHeight={44}>
            {(session) => <Row key={identityOf(session)} session={session} />}
          </Virtual>
        </div>
      )}
    </section>
  ));
}

export function Board() {
  const [{ connection, agent, modal }, { t }] = [useApp(), useWords()];
  const [world, picked, [{ host = '', q = '' }, setQuery]] = [useAtom(connection.world), useAtom(agent), useQuery()];
  const shown = (world?.sessions ?? []).filter(
    (session) =>
      (!picked || session.agentId === picked) &&
      (!host || session.host === host) &&
      (!q || matches(q, session.address, session.label, session.tool, session.cwd)),
  );
  const waiting = (sessions: Session[] = []) => sessions.filter(({ state }) => state === 'waiting').length;
  const hidden = waiting(world?.sessions) - waiting(shown);
  const clear = () => {
    agent.set('');
    setQuery({ host: '', q: '' });
  };
  const showAll = (
    <button type="button" onClick={clear}>
      {t('filter.clear')}
    </button>
  );
  return (
    <>
      <PageHeader title={t('nav.board')}>
        <span class="narrow-only">
          <IconButton icon="search" label={t('palette.title')} onClick={() => modal.set(<Palette />)} />
        </span>
        <button type="button" class="primary" onClick={() => modal.set(<NewSession />)}>
          <Icon name="plus" />
          {t('new.title')}
        </button>
      </PageHeader>
      <div class="scroll">
        <div class="page">
          <div class="filters">
            <span class="wide-only">
              <SearchBox label={t('board.filter')} value={q} onInput={(text) => setQuery({ q: text })} />
            </span>
            <span class="narrow-only">
              <AgentPicker />
            </span>
            <HostSelect filter value={host} onChange={(name) => setQuery({ host: name })} />
          </div>
          <HostsAway />
          <Strays />
          {hidden > 0 && shown.length > 0 && (
            <Notice>
              <p>{t('board.hidden', { count: hidden })}</p>
              {showAll}
            </Notice>
          )}
          {!world ? (
            <Loading />
          ) : shown.length ? (
            <Sessions sessions={shown} />
          ) : world.sessions.length ? (
            <Empty icon="search" title={t('filter.none')}>
              {showAll}
            </Empty>
          ) : (
            <Empty icon="board" title={t('board.empty')} text={t('board.begin')} />
          )}
        </div>
      </div>
    </>
  );
}
