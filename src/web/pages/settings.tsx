// What this browser prefers.
import { useState } from 'preact/hooks';
import { SignalboxError } from '../../protocol/errors.js';
import { useApp, useLoad, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { canPush, currentSubscription, subscribe, unsubscribe } from '../state/push.js';
import { LANGUAGES } from '../text/words.js';
import { Section } from '../ui/list.js';
import { Select } from '../ui/modal.js';
import { PageHeader } from '../ui/parts.js';

const KEYS = [
  ['Ctrl K', 'palette.title'],
  ['n', 'new.title'],
  ['b', 'nav.board'],
  ['j k', 'keys.rows'],
  ['/', 'keys.focus'],
  ['Shift Enter', 'keys.newline'],
] as const;

function Notifications() {
  const [{ call, fail }, { t }] = [useApp(), useWords()];
  const subscription = useLoad(currentSubscription, []);
  const [busy, setBusy] = useState(false);
  const on = Boolean(subscription.value);
  const obstacle = !canPush() ? t('push.unavailable') : Notification.permission === 'denied' && t('push.blocked');

  function toggle(): void {
    setBusy(true);
    void (on ? unsubscribe : subscribe)(call)
      .catch((error) => fail(error instanceof DOMException ? new SignalboxError('unsupported', error.message) : error))
      .then(() => {
        subscription.reload();
        setBusy(false);
      });
  }

  return (
    <div class="card sheet">
      <label class="check">
        <input
          type="checkbox"
          role="switch"
          checked={on}
          aria-checked={on}
          disabled={busy || Boolean(obstacle)}
          onChange={toggle}
        />
        {t('push.switch')}
      </label>
      {obstacle && <small>{obstacle}</small>}
    </div>
  );
}

export function Settings() {
  const [{ theme, language, call }, { t }] = [useApp(), useWords()];
  const version = useLoad(() => call('hello'), []).value?.version;
  const languages = Object.entries(LANGUAGES).map(([code, { name }]): [string, string] => [code, name]);
  return (
    <>
      <PageHeader title={t('nav.settings')} />
      <div class="scroll">
        <div class="page slim">
          <Section title={t('push.title')}>
            <Notifications />
          </Section>
          <Section title={t('settings.look')}>
            <div class="card sheet">
              <div class="columns">
                <Select
                  label={t('settings.theme')}
                  value={useAtom(theme)}
                  onChange={(value) => theme.set(value)}
                  options={[
                    ['', t('settings.system')],
                    ['light', t('settings.light')],
                    ['dark', t('settings.dark')],
                  ]}
                />
                <Select
                  label={t('settings.language')}
                  value={useAtom(language)}
                  onChange={(value) => language.set(value)}
                  options={[['', t('settings.system')], ...languages]}
                />
              </div>
              <small>{t('settings.translated')}</small>
            </div>
          </Section>
          <div class="wide-only">
            <Section title={t('keys.title')}>
              <dl class="card sheet keys">
                {KEYS.map(([keys, what]) => (
                  <div key={keys}>
                    <dt>{t(what)}</dt>
                    <dd>
                      <kbd>{keys}</kbd>
                    </dd>
                  </div>
                ))}
              </dl>
            </Section>
          </div>
          <small>Signalbox {version}</small>
        </div>
      </div>
    </>
  );
}
