// Auto-approval: the form that turns it on, and the notice that shows for as long as it is.
import { useState } from 'preact/hooks';
import type { Rule, Session } from '../../protocol/types.js';
import { useApp, useWords } from '../state/app.js';
import { Icon } from '../ui/icon.js';
import { Field, type Fields, Form, Select } from '../ui/modal.js';

const MINUTES = [15, 60, 240, 480];

export function RuleForm({ session }: { session: Session }) {
  const { auto, address } = session;
  const [{ call, targetOf }, { t, locale }] = [useApp(), useWords()];
  const [minutes, setMinutes] = useState('60');
  const spoken = (count: number) =>
    (count < 60 ? count : count / 60).toLocaleString(locale, {
      style: 'unit',
      unit: count < 60 ? 'minute' : 'hour',
      unitDisplay: 'long',
    });

  async function turnOn(field: Fields): Promise<void> {
    const lines = (name: string) => field(name)?.split(/\s*\n\s*/) ?? [];
    await call('approvals.set', {
      ...targetOf(session),
      forMs: Number(minutes) * 60_000,
      allow: lines('allow'),
      deny: lines('deny'),
      stopOn: lines('stopOn'),
    });
  }

  return (
    <Form title={t('auto.title')} action={t('auto.on')} submit={turnOn}>
      <code>{address}</code>
      <Field
        name="allow"
        label={t('auto.allow')}
        lines={3}
        required
        placeholder="npm test*"
        defaultValue={auto?.allow.join('\n')}
        help={t('auto.help')}
      />
      <div class="columns">
        <Field name="deny" label={t('auto.deny')} lines={2} defaultValue={auto?.deny.join('\n')} />
        <Field name="stopOn" label={t('auto.stopOn')} lines={2} defaultValue={auto?.stopOn.join('\n')} />
      </div>
      <Select
        label={t('auto.for')}
        value={minutes}
        onChange={setMinutes}
        options={MINUTES.map((count) => [String(count), spoken(count)])}
      />
    </Form>
  );
}

export function RuleNotice({ session, rule }: { session: Session; rule: Rule }) {
  const [{ call, targetOf, fail }, { t, moment }] = [useApp(), useWords()];
  return (
    <div class="notice warn" role="status">
      <Icon name="automation" />
      <p>
        {t('auto.until', { time: moment(rule.expiresAt) })} <code>{rule.allow.join(', ')}</code>
      </p>
      <button type="button" onClick={() => call('approvals.clear', targetOf(session)).catch(fail)}>
        {t('auto.off')}
      </button>
    </div>
  );
}
