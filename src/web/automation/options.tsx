// The other ways to send a draft: later, repeatedly, with a check of the result, or with its reply passed on.
import { useMemo, useState } from 'preact/hooks';
import type { Session } from '../../protocol/types.js';
import type { Draft } from '../session/draft.js';
import { useApp, useWords, useWorld } from '../state/app.js';
import type { Content } from '../state/outbox.js';
import { titleOf } from '../state/world.js';
import { Field, type Fields, Form, Select } from '../ui/modal.js';

const TIMED = ['in', 'at', 'cron'] as const;

/** `send` hands the draft's content to a way of sending it, and clears the draft if that succeeds. */
export function SendOptions(props: {
  session: Session;
  draft: Draft;
  send(way: (content: Content) => Promise<unknown>): Promise<void>;
}) {
  const { session } = props;
  const [{ call, targetOf, outbox, toast }, { t, moment }, { sessions }] = [useApp(), useWords(), useWorld()];
  // A schedule cannot hold an image.
  const times = props.draft.images.value.length ? [] : TIMED;
  const [when, setWhen] = useState<string>(times[0] ?? '');
  const [to, setTo] = useState('');
  // If an answer is lost, the person's second try is the same schedule or relay.
  const id = useMemo(() => crypto.randomUUID(), []);

  async function deliver(content: Content, field: Fields): Promise<void> {
    const command = field('verify');
    const verify = command ? { command, retries: Number(field('retries') ?? 0) } : undefined;
    const target = targetOf(session);
    if (when) {
      const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
      const time = { [when]: field(when), ...(when !== 'in' && { timeZone }) };
      const { nextAt } = await call('schedules.create', {
        ...target,
        id,
        ...time,
        replyTo: to || undefined,
        text: content.text,
        command: content.command,
        verify,
      });
      if (nextAt) toast.set({ text: t('schedule.next', { time: moment(nextAt) }) });
    } else if (to) {
      // A relay takes no `ifId`, so the daemon is asked first whether the name is still this session's.
      const { address } = await call('sessions.get', target);
      await call('relays.create', { from: address, to, id, ...content, verify });
    } else await outbox.post(session, { ...content, verify });
  }

  const others = sessions.filter(({ address }) => address !== session.address);
  return (
    <Form
      title={t('compose.options')}
      action={t(when ? 'schedule.do' : 'compose.send')}
      submit={(field) => props.send((content) => deliver(content, field))}
    >
      <div class="columns">
        <Select
          label={t('schedule.when')}
          value={when}
          onChange={setWhen}
          options={[...times.map((way): [string, string] => [way, t(`schedule.${way}`)]), ['', t('schedule.now')]]}
        />
        {when === 'in' && <Field name="in" label={t('schedule.delay')} required defaultValue="20m" help="20m, 2h, 1d" />}
        {when === 'at' && <Field name="at" label={t('schedule.time')} required type="datetime-local" />}
        {when === 'cron' && <Field name="cron" label="Cron" required placeholder="0 9 * * 1-5" />}
      </div>
      <Select
        label={t('relay.to')}
        value={to}
        onChange={setTo}
        options={[
          ['', '–'],
          ...others.map((other): [string, string] => [other.address, `${titleOf(other)} (${other.agentId}@${other.host})`]),
        ]}
      />
      <div class="columns">
        <Field name="verify" label={t('verify.command')} placeholder="npm test" />
        <Field name="retries" label={t('verify.retries')} defaultValue="2" pattern="1?\d|20" />
      </div>
    </Form>
  );
}
