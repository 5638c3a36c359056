// What runs without a person, and the log of every answer to a dialog.
import { LOCAL_HOST } from '../../protocol/keys.js';
import type { Session } from '../../protocol/types.js';
import { Mark } from '../board/marks.js';
import { ReceiptLine } from '../session/sends.js';
import { type Loaded, useApp, useListener, useLoad, useWords, useWorld } from '../state/app.js';
import { sessionHref } from '../state/routes.js';
import { Icon } from '../ui/icon.js';
import { List, Remove, Section } from '../ui/list.js';
import { Await, HostsAway, Prose } from '../ui/notices.js';
import { Age, HostSelect, PageHeader, useQuery } from '../ui/parts.js';
import { RuleNotice } from './rule.js';

const AUDIT_ROWS = 200;

const To = ({ address }: { address: string }) => (
  <a class="name" href={sessionHref(address)}>
    {address.replace(/^agent:/, '').replace(/@local$/, '')}
  </a>
);

/** None of these lists has an event of its own, but each changes together with a session or a receipt. */
function useFollowed<T>(load: () => Promise<T>, host: string | undefined): Loaded<T> {
  const loaded = useLoad(load, [host]);
  useListener(useApp().connection.change, loaded.reload);
  return loaded;
}

/** One host's list, or those of all that are in reach. */
function useGathered<T>(host: string | undefined, list: (host: string) => Promise<T[]>): Loaded<T[]> {
  const others = useWorld().hosts.filter(({ state }) => state === 'connected');
  const names = host ? [host] : [LOCAL_HOST, ...others.map(({ name }) => name)];
  return useFollowed(async () => (await Promise.all(names.map(list))).flat(), host);
}

export function Schedules({ host, session }: { host?: string; session?: Session }) {
  const [{ call, target }, { t, moment }] = [useApp(), useWords()];
  const loaded = useGathered(session?.host ?? host, (name) =>
    call('schedules.list', session ? target(session.address) : { host: name }),
  );
  return (
    <Await loaded={loaded}>
      {(schedules) => (
        <List items={schedules.filter(({ nextAt }) => nextAt || !session)} none={t('schedule.none')}>
          {({ id, host: owner, address, replyTo, text, cron, timeZone, nextAt, error, receipt }) => (
            <li key={id}>
              <Icon name="clock" />
              <div>
                <div class="name">{text}</div>
                <div class="facts">
                  {!session && <To address={address} />}
                  {nextAt && <span>{t('schedule.next', { time: moment(nextAt) })}</span>}
                  {replyTo && (
                    <span>
                      → <To address={replyTo} />
                    </span>
                  )}
                  {cron && <span>{`${cron} (${timeZone})`}</span>}
                </div>
                {(receipt || error) && (
                  <footer>
                    {receipt && <ReceiptLine receipt={receipt} />}
                    {error && <Mark icon="alert" tone="bad" text={error} />}
                  </footer>
                )}
              </div>
              <Remove
                label={t('do.remove')}
                question={t('schedule.end')}
                remove={() => call('schedules.delete', { host: owner, id }).then(loaded.reload)}
              />
            </li>
          )}
        </List>
      )}
    </Await>
  );
}

function Relays({ host }: { host: string | undefined }) {
  const [{ call }, { t, term }] = [useApp(), useWords()];
  const loaded = useFollowed(() => call('relays.list', { host }), host);
  return (
    <Await loaded={loaded}>
      {(relays) => (
        <List items={relays.toReversed()} none={t('relay.none')}>
          {({ id, from, to, state, detail, createdAt }) => (
            <li key={id}>
              <Icon name="branch" />
              <div>
                <div class="title">
                  <To address={from} /> → <To address={to} />
                </div>
                <div class="facts">
                  <span>{term('relay', state)}</span>
                  <Age at={createdAt} />
                </div>
                {detail && (
                  <small>
                    <Prose text={detail} />
                  </small>
                )}
              </div>
              {(state === 'waiting' || state === 'delivering') && (
                <Remove
                  label={t('do.remove')}
                  question={t('relay.end')}
                  remove={() => call('relays.delete', { host, id }).then(loaded.reload)}
                />
              )}
            </li>
          )}
        </List>
      )}
    </Await>
  );
}

function Audit({ host }: { host: string | undefined }) {
  const [{ call }, { t, term, moment }] = [useApp(), useWords()];
  const loaded = useGathered(host, (name) => call('audit.list', { host: name, limit: AUDIT_ROWS }));
  return (
    <Await loaded={loaded}>
      {(entries) => (
        <List items={entries.toSorted((a, b) => b.at.localeCompare(a.at)).slice(0, AUDIT_ROWS)} none={t('list.none')}>
          {({ at, address, dialogId, text, answer, by, detail, confirmed }) => (
            <li key={at + dialogId}>
              <Icon name={answer === 'allow' ? 'check' : answer === 'deny' ? 'close' : 'waiting'} />
              <div>
                <code class="clamped" title={text}>
                  {text}
                </code>
                <div class="facts">
                  {answer && <b>{answer === 'allow' || answer === 'deny' ? t(`auto.${answer}`) : answer}</b>}
                  <span>{[term('by', by), detail].filter(Boolean).join(': ')}</span>
                  {!confirmed && <span>{t('send.indeterminate')}</span>}
                  <To address={address} />
                  <time dateTime={at}>{moment(at)}</time>
                </div>
              </div>
            </li>
          )}
        </List>
      )}
    </Await>
  );
}

export function Automation() {
  const [{ t }, { sessions }, [{ host }, setQuery]] = [useWords(), useWorld(), useQuery()];
  return (
    <>
      <PageHeader title={t('nav.automation')}>
        <HostSelect filter value={host ?? ''} onChange={(name) => setQuery({ host: name })} />
      </PageHeader>
      <section class="scroll" tabIndex={0} aria-label={t('nav.automation')}>
        <div class="page slim" key={host}>
          {!host && <HostsAway />}
          <Section title={t('auto.title')}>
            <List items={sessions.filter((session) => session.auto && (!host || session.host === host))} none={t('auto.none')}>
              {(session) => (
                <li key={session.address}>
                  <div>
                    <To address={session.address} />
                    {session.auto && <RuleNotice session={session} rule={session.auto} />}
                  </div>
                </li>
              )}
            </List>
          </Section>
          <Section title={t('schedule.title')}>
            <Schedules host={host} />
          </Section>
          <Section title={t('relay.title')}>
            <Relays host={host} />
          </Section>
          <Section title={t('audit.title')}>
            <Audit host={host} />
          </Section>
        </div>
      </section>
    </>
  );
}
