// The hosts that this daemon reaches, and the devices that may reach it.
import type { VNode } from 'preact';
import { encode } from 'uqr';
import type { Device, Host } from '../../protocol/types.js';
import { Mark } from '../board/marks.js';
import { useApp, useListener, useLoad, useWords, useWorld } from '../state/app.js';
import { hrefOf } from '../state/routes.js';
import { Icon } from '../ui/icon.js';
import { List, Remove, Section } from '../ui/list.js';
import { Field, Form, Modal } from '../ui/modal.js';
import { Await, ErrorText, Notice, Prose } from '../ui/notices.js';
import { Age, CopyButton, PageHeader } from '../ui/parts.js';

function QrCode({ text, label }: { text: string; label: string }) {
  const { data, size } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={label}>
      <path d={squares.join('')} />
    </svg>
  );
}

function Invitation() {
  const [{ call, modal }, { t, moment }] = [useApp(), useWords()];
  const loaded = useLoad(() => call('devices.pair'), []);
  return (
    <Modal title={t('devices.pair')}>
      <div class="sheet">
        <h2>{t('devices.pair')}</h2>
        <Await loaded={loaded}>
          {({ link, expiresAt, reachable }) => (
            <>
              {reachable ? (
                <QrCode text={link} label={t('devices.qr')} />
              ) : (
                <Notice>
                  <p>
                    <Prose text={t('devices.loopback')} />
                  </p>
                </Notice>
              )}
              <div class="inline">
                <input
                  readOnly
                  value={link}
                  aria-label={t('pair.link')}
                  onFocus={({ currentTarget }) => currentTarget.select()}
                />
                <CopyButton text={link} />
              </div>
              <small>{t('devices.once', { time: moment(expiresAt) })}</small>
            </>
          )}
        </Await>
        <footer>
          <button type="button" onClick={() => modal.set(null)}>
            {t('do.close')}
          </button>
        </footer>
      </div>
    </Modal>
  );
}

function AddHost() {
  const [{ call }, { t }] = [useApp(), useWords()];
  return (
    <Form
      title={t('hosts.add')}
      action={t('hosts.add')}
      submit={(field) => call('hosts.add', { name: field('name') ?? '', label: field('label'), link: field('link') })}
    >
      <p>
        <Prose text={t('hosts.how')} />
      </p>
      <Field name="link" label={t('pair.link')} required />
      <div class="columns">
        <Field name="name" label={t('field.name')} required placeholder="build" />
        <Field name="label" label={t('field.label')} maxLength={80} placeholder="Build box" />
      </div>
    </Form>
  );
}

const STATE_LOOKS = { connected: ['idle', 'good'], connecting: ['starting', ''], unreachable: ['unreachable', 'bad'] } as const;

function HostItem({ host: { name, label, link, destination, state, version, error, fingerprint } }: { host: Host }) {
  const [{ call }, { t, term }, { sessions }] = [useApp(), useWords(), useWorld()];
  const [icon, tone] = STATE_LOOKS[state] ?? STATE_LOOKS.connecting;
  return (
    <li>
      <Icon name="hosts" />
      <div>
        <div class="title">
          <a href={hrefOf({ page: 'board', query: { host: name } })}>{label}</a>
          <Mark icon={icon} tone={tone} text={term('state', state)} />
        </div>
        <div class="facts" title={fingerprint}>
          <span>@{name}</span>
          <span>{`${link} ${destination}`}</span>
          {version && <span>{version}</span>}
          <span>{t('hosts.sessions', { count: sessions.filter(({ host }) => host === name).length })}</span>
        </div>
        {error && (
          <small>
            <ErrorText error={error} />
          </small>
        )}
      </div>
      <Remove
        label={t('do.remove')}
        question={t('hosts.forget', { host: label })}
        remove={() => call('hosts.delete', { name })}
      />
    </li>
  );
}

function DeviceItem({
  device: { id, name, kind, current, connected, lastSeenAt },
  onRevoked,
}: {
  device: Device;
  onRevoked(): void;
}) {
  const [{ call }, { t }] = [useApp(), useWords()];
  return (
    <li>
      <Icon name={kind === 'host' ? 'hosts' : 'phone'} />
      <div>
        <div class="title">
          <b class="name">{name}</b>
          {current && <Mark icon="check" text={t('devices.this')} />}
        </div>
        <div class="facts">
          {connected ? <span>{t('state.connected')}</span> : <Age at={lastSeenAt} />}
          <span>{id}</span>
        </div>
      </div>
      <Remove
        label={t('devices.revoke')}
        question={t('devices.cut', { name })}
        remove={() => call('devices.delete', { id }).then(onRevoked)}
      />
    </li>
  );
}

export function Hosts() {
  const [{ call, modal }, { t }, { hosts }] = [useApp(), useWords(), useWorld()];
  const devices = useLoad(() => call('devices.list'), []);
  useListener(modal, (shown) => shown || devices.reload());
  const opener = (label: string, form: VNode) => (
    <button type="button" onClick={() => modal.set(form)}>
      <Icon name="plus" />
      {label}
    </button>
  );
  return (
    <>
      <PageHeader title={t('hosts.title')} />
      <div class="scroll">
        <div class="page slim">
          <Section title={t('nav.hosts')} action={opener(t('hosts.add'), <AddHost />)}>
            <List items={hosts} none={t('hosts.none')}>
              {(host) => <HostItem key={host.name} host={host} />}
            </List>
          </Section>
          <Section title={t('devices.title')} action={opener(t('devices.pair'), <Invitation />)}>
            <Await loaded={devices}>
              {(items) => (
                <List items={items} none={t('list.none')}>
                  {(device) => <DeviceItem key={device.id} device={device} onRevoked={devices.reload} />}
                </List>
              )}
            </Await>
          </Section>
        </div>
      </div>
    </>
  );
}
