// How a screen says that it is empty, is loading or has failed.
import type { ComponentChildren } from 'preact';
import type { ErrorData } from '../../protocol/errors.js';
import { type Loaded, useHostLabel, useWords, useWorld } from '../state/app.js';
import { Icon, type IconName } from './icon.js';

/** Text of ours or the daemon's, in which backquotes mark a command. */
export const Prose = ({ text }: { text: string }) => (
  <>{text.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>
);

export const Empty = (props: { icon: IconName; title: string; text?: string; children?: ComponentChildren }) => (
  <div class="empty">
    <Icon name={props.icon} />
    <h2>{props.title}</h2>
    {props.text && (
      <p>
        <Prose text={props.text} />
      </p>
    )}
    {props.children}
  </div>
);

export const Notice = ({ tone = 'warn', children }: { tone?: 'warn' | 'bad' | 'plain'; children: ComponentChildren }) => (
  <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
    {tone !== 'plain' && <Icon name="alert" />}
    {children}
  </div>
);

export function ErrorText({ error: { code, message, hint } }: { error: Pick<ErrorData, 'code' | 'message' | 'hint'> }) {
  const { t } = useWords();
  return <Prose text={code === 'daemon-unavailable' ? t('link.down') : [message, hint].filter(Boolean).join(' ')} />;
}

export function Failure({ error, retry }: { error: Pick<ErrorData, 'code' | 'message' | 'hint'>; retry?: () => void }) {
  const { t } = useWords();
  return (
    <Notice tone="bad">
      <p>
        <ErrorText error={error} />
      </p>
      {retry && (
        <button type="button" onClick={retry}>
          {t('do.retry')}
        </button>
      )}
    </Notice>
  );
}

export const Loading = () => (
  <div class="loading" role="status">
    <span class="state working">
      <Icon name="working" />
      {useWords().t('loading')}
    </span>
  </div>
);

/** What was loaded, with the error of a later try above it. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children(value: T): ComponentChildren }) {
  const { value, error, reload } = loaded;
  return (
    <>
      {error && <Failure error={error} retry={reload} />}
      {value === undefined ? !error && <Loading /> : children(value)}
    </>
  );
}

/** The hosts that a partial result lacks. */
export function HostErrors({ errors }: { errors: { host: string; error: ErrorData }[] }) {
  const [{ t }, label] = [useWords(), useHostLabel()];
  return errors.map(({ host, error }) => (
    <Notice key={host}>
      <p>
        {t('host.missing', { host: label(host) })} <Prose text={error.message} />
      </p>
    </Notice>
  ));
}

export function HostsAway() {
  const { t } = useWords();
  return useWorld()
    .hosts.filter(({ state }) => state === 'unreachable')
    .map(({ name, label }) => (
      <Notice key={name}>
        <a href="#/hosts">{t('host.missing', { host: label })}</a>
      </Notice>
    ));
}
