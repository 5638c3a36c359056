// What can be done to a session. Each action is bound to the session that was shown when it was chosen.
import type { ComponentChildren } from 'preact';
import type { Erasure, Session } from '../../protocol/types.js';
import { RuleForm } from '../automation/rule.js';
import { type App, useApp, useHostLabel, useWords } from '../state/app.js';
import { sessionHref } from '../state/routes.js';
import { nameOf, titleOf } from '../state/world.js';
import type { Words } from '../text/words.js';
import { Check, Field, type Fields, Form } from '../ui/modal.js';

export interface Action {
  label: string;
  danger?: boolean;
  run(): void;
}

export const erasureText = ({ t }: Words, { mode, stayed = [] }: Partial<Erasure>) =>
  [t(mode === 'trash' ? 'erased.trash' : 'erased.done'), ...stayed.map((copy) => t('erased.stayed', copy))].join(' ');

function Delete({ session }: { session: Session }) {
  const [app, words, hostLabel] = [useApp(), useWords(), useHostLabel()];
  const { t } = words;
  return (
    <Form
      danger
      title={t('act.delete')}
      action={t('act.delete')}
      submit={async (field) => {
        const params = { ...app.targetOf(session), deleteTranscript: Boolean(field('transcript')) };
        const deletion = await app.call('sessions.delete', params);
        const kept = deletion.kept.map(({ why }) => t('erased.kept', { why }));
        app.toast.set({ text: [erasureText(words, deletion), ...kept].join(' ') });
        location.assign('#/');
      }}
    >
      <p>{t('act.delete.what', { name: titleOf(session), host: hostLabel(session.host) })}</p>
      <code>{session.address}</code>
      {session.conversationId && <Check name="transcript" label={t('act.delete.transcript')} />}
    </Form>
  );
}

export function actionsFor(session: Session, app: App, words: Words): Action[] {
  const [{ call, modal, fail }, { t }] = [app, words];
  const it = () => app.targetOf(session);
  const live = !['exited', 'stopped', 'unreachable'].includes(session.state);
  const busy = ['working', 'waiting', 'unknown'].includes(session.state);

  const asking = (label: string, fields: ComponentChildren, submit: (field: Fields) => Promise<unknown>): Action => ({
    label,
    run: () =>
      modal.set(
        <Form title={label} action={label} submit={async (field) => submit(field)}>
          <code>{session.address}</code>
          {fields}
        </Form>,
      ),
  });
  const atOnce = (label: string, act: () => Promise<unknown>): Action => ({
    label,
    run: () => void Promise.resolve().then(act).catch(fail),
  });

  return [
    ...(busy ? [atOnce(t('act.interrupt'), () => call('chat.interrupt', { ...it(), keepQueue: true }))] : []),
    asking(
      t('act.label'),
      <Field name="label" label={t('field.label')} defaultValue={session.label ?? ''} maxLength={200} />,
      (field) => call('sessions.patch', { ...it(), label: field('label') ?? null }),
    ),
    asking(t('act.rename'), <Field name="name" label={t('field.name')} defaultValue={nameOf(session)} required />, (field) =>
      call('sessions.patch', { ...it(), newKey: field('name') }),
    ),
    asking(t('act.fork'), <Field name="name" label={t('field.name')} help={t('act.fork.what')} />, async (field) => {
      const { key: parentKey, ...where } = it();
      location.assign(sessionHref((await call('sessions.create', { ...where, parentKey, key: field('name') })).address));
    }),
    { label: t('auto.title'), run: () => modal.set(<RuleForm session={session} />) },
    asking(
      t('act.restart'),
      <Field name="model" label={t('field.model')} placeholder={session.model ?? ''} help={t('act.restart.what')} />,
      (field) => call('sessions.restart', { ...it(), model: field('model') }),
    ),
    asking(t('act.reset'), <p>{t('act.reset.what')}</p>, () => call('sessions.reset', it())),
    ...(live ? [asking(t('act.stop'), <p>{t('act.stop.what')}</p>, () => call('sessions.stop', it()))] : []),
    { label: t('act.delete'), danger: true, run: () => modal.set(<Delete session={session} />) },
  ];
}
