// A tool's dialog as real controls. An answer names the dialog that was shown, so it can never answer a later one.
import { useEffect, useMemo, useState } from 'preact/hooks';
import { asSignalboxError, type SignalboxError } from '../../protocol/errors.js';
import type { Dialog, DialogOption, Question, Session } from '../../protocol/types.js';
import { useApp, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { sessionHref } from '../state/routes.js';
import { Failure } from '../ui/notices.js';
import { Markdown } from './messages.js';

type Answer = { decision?: 'allow' | 'deny'; options?: string[]; texts?: string[] };
type Respond = (answer: Answer) => void;
/** While it is `held` a form's buttons are off, and with them Enter. Its fields stay on, and so keep the focus. */
type Answering = { respond: Respond; held: boolean };

/** Longer than a double click, or than a finger takes to land once its owner has decided. */
const HOLD_MS = 600;

/** True at first, and again from the very render in which `place` changes. */
function useHold(place: string): boolean {
  const arrival = useMemo(() => ({}), [place]);
  const [settled, setSettled] = useState<object>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(arrival), HOLD_MS);
    return () => clearTimeout(timer);
  }, [arrival]);
  return settled !== arrival;
}

const textsOf = (data: FormData, name: string) => [String(data.get(name) ?? '').trim()].filter(Boolean);

function onSubmit(use: (data: FormData) => void) {
  return (event: SubmitEvent) => {
    event.preventDefault();
    use(new FormData(event.target as HTMLFormElement));
  };
}

const OptionText = ({ option: { label, description } }: { option: DialogOption }) => (
  <span>
    {label}
    {description && <small>{description}</small>}
  </span>
);

/** What the tool asks to do, in full: its summary may leave out what matters, such as a file's new content. */
function Request({ dialog: { request, text } }: { dialog: Dialog }) {
  const { t } = useWords();
  const shown = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));
  const rest = Object.entries(Object(request?.input) as object).filter(
    ([, value]) => typeof value !== 'string' || !text.includes(value),
  );
  if (typeof request?.input !== 'object' || !rest.length) return null;
  return (
    <details>
      <summary>{t('dialog.request')}</summary>
      <dl>
        {rest.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <pre>{shown(value)}</pre>
            </dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

/** One tap on an option answers. */
function Choice({ dialog, respond, held, brief }: Answering & { dialog: Dialog; brief: boolean }) {
  const { t } = useWords();
  const { options, acceptsText, questions } = dialog;
  const words = t(questions ? 'dialog.other' : 'dialog.instead');
  const plain = options.some(({ decision }) => decision === 'allow');
  return (
    <>
      <div class={plain ? 'answers' : 'answers listed'}>
        {options.map((option) => (
          <button
            key={option.id}
            type="button"
            class={option.decision === 'allow' ? 'primary' : ''}
            disabled={held}
            onClick={() => respond({ options: [option.id] })}
          >
            {plain ? option.label : <OptionText option={option} />}
          </button>
        ))}
        {!options.some(({ decision }) => decision === 'deny') && (
          <button type="button" class="quiet" disabled={held} onClick={() => respond({ decision: 'deny' })}>
            {t('do.dismiss')}
          </button>
        )}
      </div>
      {plain &&
        options.map(
          ({ id, label, description }) =>
            description && (
              <small key={id}>
                {label}: {description}
              </small>
            ),
        )}
      {acceptsText && !brief && (
        <form class="inline" onSubmit={onSubmit((data) => respond({ texts: textsOf(data, 'text') }))}>
          <input name="text" required autocomplete="off" aria-label={words} placeholder={words} />
          <button type="submit" disabled={held}>
            {t('dialog.answer')}
          </button>
        </form>
      )}
    </>
  );
}

function Questions({ questions, acceptsText, respond, held }: Answering & { questions: Question[]; acceptsText: boolean }) {
  const { t } = useWords();
  // A question takes ticks or words, not both: only so can the daemon tell which question some words are for.
  const [worded, setWorded] = useState<Record<number, boolean>>({});
  const submit = onSubmit((data) =>
    respond({
      options: questions.flatMap((_, index) => data.getAll(`options-${index}`).map(String)),
      texts: questions.flatMap((_, index) => textsOf(data, `text-${index}`)),
    }),
  );
  return (
    <form onSubmit={submit}>
      {questions.map(({ text, multiSelect, options }, index) => (
        <fieldset key={index}>
          <legend>{text}</legend>
          {options.map((option) => (
            <label key={option.id} class="check">
              <input
                type={(multiSelect ? 'checkbox' : 'radio') as 'radio'}
                name={`options-${index}`}
                value={option.id}
                disabled={worded[index]}
              />
              <OptionText option={option} />
            </label>
          ))}
          {acceptsText && (
            <input
              name={`text-${index}`}
              autocomplete="off"
              aria-label={t('dialog.other')}
              placeholder={t('dialog.other')}
              onInput={({ currentTarget }) => setWorded({ ...worded, [index]: currentTarget.value.trim() !== '' })}
            />
          )}
        </fieldset>
      ))}
      <div class="answers">
        <button type="submit" disabled={held} class="primary">
          {t('dialog.answer')}
        </button>
        <button type="button" class="quiet" disabled={held} onClick={() => respond({ decision: 'deny' })}>
          {t('do.dismiss')}
        </button>
      </div>
    </form>
  );
}

interface CardProps {
  session: Session;
  dialog: Dialog;
  /** Leaves answers in words to the session's own page. */
  brief?: boolean;
  /** Changes when the card may have moved, and so come under a tap that was meant for another. */
  place?: string;
}

export function DialogCard({ session, dialog, brief = false, place = '' }: CardProps) {
  const held = useHold(place);
  const [{ call, targetOf, connection }, { t, term }] = [useApp(), useWords()];
  const [state, setState] = useState<'busy' | SignalboxError>();
  const online = useAtom(connection.status) === 'online';
  const { kind, text, questions = [], options } = dialog;
  const many = questions.length > 1 || questions[0]?.multiSelect;

  const respond: Respond = (answer) => {
    setState('busy');
    call('dialogs.respond', { ...targetOf(session), dialogId: dialog.id, ...answer }).then(
      () => setState(undefined),
      (error) => setState(asSignalboxError(error)),
    );
  };

  return (
    <fieldset class="dialog" disabled={state === 'busy' || !online} aria-busy={state === 'busy'}>
      <legend>{term('dialog', kind)}</legend>
      {!many &&
        (kind === 'plan' ? <Markdown text={text} /> : kind === 'permission' ? <pre>{text}</pre> : <p class="asked">{text}</p>)}
      {kind === 'permission' && <Request dialog={dialog} />}
      {many ? (
        <Questions questions={questions} acceptsText={dialog.acceptsText} respond={respond} held={held} />
      ) : (
        <Choice brief={brief} dialog={dialog} respond={respond} held={held} />
      )}
      {!options.length && <a href={sessionHref(session.address, 'terminal')}>{t('send.look')}</a>}
      {typeof state === 'object' && <Failure error={state} />}
    </fieldset>
  );
}
