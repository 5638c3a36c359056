// One session, under its tabs.
import { useEffect, useRef } from 'preact/hooks';
import { addressOf, resolveTarget, type Target } from '../../protocol/keys.js';
import type { Session } from '../../protocol/types.js';
import { RuleNotice } from '../automation/rule.js';
import { Marks } from '../board/marks.js';
import { useApp, useHostLabel, useLoad, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { sessionHref } from '../state/routes.js';
import { identityOf, titleOf } from '../state/world.js';
import { Icon } from '../ui/icon.js';
import { lazy } from '../ui/lazy.js';
import { Empty, Loading, Notice, Prose } from '../ui/notices.js';
import { Folder, State } from '../ui/parts.js';
import { actionsFor } from './actions.js';
import { Talk } from './talk.js';

const Terminal = lazy(async () => (await import('../terminal/view.js')).TerminalView);
const Changes = lazy(async () => (await import('../automation/changes.js')).Changes);

const TABS = ['talk', 'terminal', 'changes'] as const;

function Menu({ session }: { session: Session }) {
  const [app, words] = [useApp(), useWords()];
  return (
    <>
      <button type="button" class="quiet square" popovertarget="actions" aria-label={words.t('act.menu')}>
        <Icon name="more" />
      </button>
      <div id="actions" class="menu" popover="auto">
        {actionsFor(session, app, words).map(({ label, danger, run }) => (
          <button key={label} type="button" class={danger ? 'quiet bad' : 'quiet'} popovertarget="actions" onClick={run}>
            {label}
          </button>
        ))}
      </div>
    </>
  );
}

function Condition({ session }: { session: Session }) {
  const [{ call, targetOf, fail }, { t }, hostLabel] = [useApp(), useWords(), useHostLabel()];
  const { state, notice, lastLines, exitCode } = session;
  if (state === 'unreachable') return <Notice>{t('host.missing', { host: hostLabel(session.host) })}</Notice>;
  if (state !== 'exited' && state !== 'stopped') {
    return notice ? (
      <Notice>
        <p>
          <Prose text={notice} />
        </p>
      </Notice>
    ) : null;
  }
  return (
    <Notice tone="plain">
      <div>
        <p>{state === 'stopped' ? t('session.stopped') : t('session.exited', { code: exitCode ?? '?' })}</p>
        {Boolean(lastLines?.length) && <pre tabIndex={0}>{lastLines?.join('\n')}</pre>}
      </div>
      <button type="button" onClick={() => call('sessions.restart', targetOf(session)).catch(fail)}>
        {t('act.restart')}
      </button>
    </Notice>
  );
}

function Shown({ session, tab }: { session: Session; tab: string }) {
  const [{ call }, { t }, hostLabel] = [useApp(), useWords(), useHostLabel()];
  const { address, agentId, tool, model, host, cwd } = session;
  const tools = useLoad(() => call('tools.list', { host }), []).value;
  const keepsConversation = tools?.find(({ name }) => name === tool)?.conversations ?? true;
  const current = TABS.find((name) => name === tab) ?? 'talk';
  return (
    <>
      <header class="bar session-bar">
        <a class="button quiet square narrow-only" href="#/" aria-label={t('nav.board')}>
          <Icon name="back" />
        </a>
        <div class="heading">
          <div class="title">
            <h1 title={address}>{titleOf(session)}</h1>
            <State state={session.state} />
          </div>
          <div class="facts">
            <span>{agentId}</span>
            <span>{tool}</span>
            {model && <span class="wide-only">{model}</span>}
            <span>{hostLabel(host)}</span>
            <Folder path={cwd} />
          </div>
        </div>
        <Menu session={session} />
      </header>
      <div class="tabs">
        {TABS.map((name) => (
          <a key={name} href={sessionHref(address, name === 'talk' ? '' : name)} aria-current={name === current && 'page'}>
            {t(`tab.${name}`)}
          </a>
        ))}
        <span class="gap" />
        <Marks session={{ ...session, auto: null }} />
      </div>
      <Condition session={session} />
      {session.auto && <RuleNotice session={session} rule={session.auto} />}
      {current === 'changes' && <Changes session={session} />}
      {current === 'talk' && <Talk session={session} keepsConversation={keepsConversation} />}
      {current === 'terminal' && <Terminal session={session} />}
    </>
  );
}

function addressFor(target: () => Target): string | undefined {
  try {
    const { key, host } = resolveTarget(target());
    return addressOf(key, host);
  } catch {
    return undefined;
  }
}

/** The key in the address is resolved once. From then on the page shows that session, whatever it is called or the picker says. */
export function SessionPage() {
  const [{ route, connection, target, replace }, { t }] = [useApp(), useWords()];
  const [{ subject, tab }, world, status] = [useAtom(route), useAtom(connection.world), useAtom(connection.status)];
  const pin = useRef({ subjects: [] as string[], identity: '', certain: false });
  const address = addressFor(() => target(subject));
  const { subjects, identity, certain } = pin.current;
  const pinned = subjects.includes(subject);
  const same = pinned ? world?.sessions.find((one) => identityOf(one) === identity) : undefined;
  // A session that this browser only remembered may have gone long ago, and the key may mean its successor.
  const session = same ?? (pinned && certain ? undefined : world?.sessions.find((one) => one.address === address));
  if (session)
    pin.current = {
      subjects: [subject, session.address],
      identity: identityOf(session),
      certain: status === 'online' || (pinned && certain),
    };
  useEffect(() => {
    if (session && session.address !== subject) replace(sessionHref(session.address, tab));
  }, [session?.address, subject]);

  if (session) return <Shown key={identityOf(session)} session={session} tab={tab} />;
  if (status === 'connecting') return <Loading />;
  return (
    <Empty icon="unknown" title={t('session.gone')} text={subject}>
      <a class="button" href="#/">
        {t('nav.board')}
      </a>
    </Empty>
  );
}
