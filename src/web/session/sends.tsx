// Messages that are not in the conversation: what has become of each, and what the person can do about it.
import type { ComponentChildren } from 'preact';
import { resolveKey } from '../../protocol/keys.js';
import type { Receipt } from '../../protocol/types.js';
import { Verdict } from '../automation/verification.js';
import { Mark } from '../board/marks.js';
import { useApp, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { type Content, isWaiting, type Letter } from '../state/outbox.js';
import { sessionHref } from '../state/routes.js';
import { identityOf, isAway } from '../state/world.js';
import type { IconName } from '../ui/icon.js';
import { ErrorText, Notice, Prose } from '../ui/notices.js';
import { CopyButton } from '../ui/parts.js';
import type { Preview } from './feeds.js';
import { Bubble } from './messages.js';

const LOOKS: Record<Receipt['state'], [IconName, tone: string]> = {
  queued: ['clock', ''],
  delivering: ['working', ''],
  sent: ['check', 'good'],
  'not-sent': ['exited', 'bad'],
  indeterminate: ['unknown', 'warn'],
};

export function ReceiptLine({ receipt }: { receipt: Receipt }) {
  const { t, term } = useWords();
  const { id, state, reason, evidence, turn, notice, verification } = receipt;
  const [icon, tone] = LOOKS[state];
  const why = reason ? term('reason', reason) : evidence && term('evidence', evidence);
  return (
    <>
      <span class="receipt" title={id}>
        <Mark icon={icon} tone={tone} text={t(`send.${state}`)} />
        {why}
      </span>
      {turn && turn.state !== 'running' && turn.state !== 'completed' && (
        <Mark icon="alert" tone="warn" text={t(`turn.${turn.state}`)} />
      )}
      {notice && <Mark icon="alert" tone="warn" text={notice} />}
      {verification && <Verdict verification={verification} />}
    </>
  );
}

const Act = ({ label, act }: { label: string; act(): Promise<unknown> }) => {
  const { fail } = useApp();
  return (
    <button type="button" class="link" onClick={() => act().catch(fail)}>
      {label}
    </button>
  );
};

function Pending({ preview, children }: { preview: Preview | undefined; children: ComponentChildren }) {
  const { t } = useWords();
  return (
    <div class="prompt pending">
      <Bubble text={preview?.text ?? t('send.forgotten')} tone={preview ? '' : 'absent'} />
      <footer aria-live="polite">
        {Boolean(preview?.images) && <Mark icon="image" text={String(preview?.images)} />}
        {children}
      </footer>
    </div>
  );
}

/** Sending again is always the person's act: the text goes back to the composer, and will have a new id. */
type Edit = (content: Content) => void;

function Choices({ letter, edit }: { letter: Letter; edit: Edit | undefined }) {
  const [{ outbox }, { t }] = [useApp(), useWords()];
  return (
    <>
      {letter.stage === 'stale' && <Act label={t('send.now')} act={() => outbox.revive(letter.id)} />}
      {edit ? (
        <Act label={t('send.edit')} act={() => outbox.discard(letter.id).then(() => edit(letter.content))} />
      ) : (
        <CopyButton text={letter.content.text} />
      )}
      <Act label={t('send.discard')} act={() => outbox.discard(letter.id)} />
    </>
  );
}

/** One that the daemon has. `letter` is there if it came from this browser. */
export function Accepted({
  receipt,
  letter,
  preview,
  edit,
}: {
  receipt: Receipt;
  letter?: Letter;
  preview?: Preview;
  edit: Edit;
}) {
  const [{ call }, { t }] = [useApp(), useWords()];
  const { id, address, state, detail, evidence, reply } = receipt;
  return (
    <>
      <Pending preview={preview}>
        <ReceiptLine receipt={receipt} />
        {state === 'queued' && (
          <Act label={t('do.cancel')} act={() => call('chat.cancel', { id, host: resolveKey(address).host })} />
        )}
        {(state === 'indeterminate' || detail) && (
          <p>
            <Prose text={detail ?? ''} /> {state === 'indeterminate' && t('send.doubt')}
          </p>
        )}
        {(state === 'indeterminate' || receipt.reason === 'draft' || receipt.reason === 'unknown-screen') && (
          <a href={sessionHref(address, 'terminal')}>{t('send.look')}</a>
        )}
        {letter && (state === 'not-sent' || state === 'indeterminate') && <Choices letter={letter} edit={edit} />}
      </Pending>
      {evidence === 'typed' && reply && <pre class="output">{reply}</pre>}
    </>
  );
}

/** Why a letter with no receipt goes no further. */
function Mishap({ letter: { stage, error } }: { letter: Letter }) {
  const { t } = useWords();
  const state = stage === 'unconfirmed' ? 'indeterminate' : 'not-sent';
  const [icon, tone] = LOOKS[state];
  return (
    <>
      <Mark icon={icon} tone={tone} text={t(`send.${state}`)} />
      <p>
        {error ? <ErrorText error={error} /> : t('send.stale')} {state === 'indeterminate' && t('send.doubt')}
      </p>
    </>
  );
}

/** One that only this browser is known to have. */
export function Unsent({ letter, edit, away }: { letter: Letter; edit?: Edit; away?: boolean }) {
  const [{ connection }, { t }] = [useApp(), useWords()];
  const online = useAtom(connection.status) === 'online' && !away;
  const { content, stage } = letter;
  return (
    <Pending preview={{ text: content.text, images: content.images.length }}>
      {isWaiting(letter) ? (
        <Mark icon={online ? 'working' : 'clock'} text={t(online ? 'send.delivering' : 'send.stored')} />
      ) : (
        <Mishap letter={letter} />
      )}
      {(!isWaiting(letter) || (stage === 'untried' && !online)) && <Choices letter={letter} edit={edit} />}
    </Pending>
  );
}

/** The messages whose session has gone, which no other screen would show. */
export function Strays() {
  const [{ outbox, connection }, { t }] = [useApp(), useWords()];
  const [letters, world] = [useAtom(outbox.letters), useAtom(connection.world)];
  const strays = letters.filter(
    (letter) => world && !isAway(world, letter) && world.sessions.every((session) => identityOf(session) !== letter.to),
  );
  return strays.map((letter) => (
    <Notice key={letter.id}>
      <div>
        <p>{t('send.stray', { address: letter.address })}</p>
        <Bubble text={letter.content.text} />
        <footer>
          {letter.receipt ? <ReceiptLine receipt={letter.receipt} /> : !isWaiting(letter) && <Mishap letter={letter} />}
          <Choices letter={letter} edit={undefined} />
        </footer>
      </div>
    </Notice>
  ));
}
