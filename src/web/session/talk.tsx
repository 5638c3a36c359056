// A session's conversation, what is on its way into it, and the composer.
import { useMemo, useRef } from 'preact/hooks';
import type { Message, Session } from '../../protocol/types.js';
import { useApp, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import type { Content } from '../state/outbox.js';
import { identityOf } from '../state/world.js';
import { lazy } from '../ui/lazy.js';
import { Empty, Failure, Loading } from '../ui/notices.js';
import { State } from '../ui/parts.js';
import { Edge } from '../ui/virtual.js';
import { Composer } from './composer.js';
import { DialogCard } from './dialog.js';
import { append, useDraft } from './draft.js';
import { useConversation, useReceipts } from './feeds.js';
import { Messages } from './messages.js';
import { loose, proofOf } from './rows.js';
import { Accepted, ReceiptLine, Unsent } from './sends.js';

const Schedules = lazy(
  async () => (await import('../automation/page.js')).Schedules,
  () => null,
);

export function Talk({ session, keepsConversation }: { session: Session; keepsConversation: boolean }) {
  const [{ outbox, connection }, { t }] = [useApp(), useWords()];
  const { dialog, state, conversationId } = session;
  const letters = useAtom(outbox.letters).filter(({ to }) => to === identityOf(session));
  const reachable = useAtom(connection.status) === 'online' && state !== 'unreachable';
  const { held, error, retry, earlier } = useConversation(session);
  const { receipts, previews } = useReceipts(session);
  const draft = useDraft(identityOf(session));
  const scroller = useRef<HTMLDivElement>(null);
  const edit = (content: Content) => append(draft, content);

  const byProof = useMemo(
    () => new Map([...receipts.values()].map((one) => [proofOf(one.conversationId, one.promptAt), one])),
    [receipts],
  );
  function footerOf(prompt: Message) {
    const receipt = byProof.get(proofOf(prompt.conversationId, prompt.at));
    return receipt && <ReceiptLine receipt={receipt} />;
  }

  const own = letters.map((letter) => ({ letter, receipt: receipts.get(letter.id) ?? letter.receipt }));
  const others = loose([...receipts.values()], held?.messages ?? [], conversationId, keepsConversation);
  // A mishap of this browser's shows until it is discarded; another's, while its text is known.
  const accepted = [
    ...others
      .filter(({ id, state }) => !letters.some((letter) => letter.id === id) && (held || state !== 'sent'))
      .map((receipt) => ({ receipt, letter: undefined })),
    ...own.flatMap(({ letter, receipt }) =>
      receipt && (receipt.state !== 'sent' || others.includes(receipt)) ? { letter, receipt } : [],
    ),
  ].sort((a, b) => a.receipt.createdAt.localeCompare(b.receipt.createdAt));
  const blank = held && !held.messages.length && !accepted.length && !letters.length && !dialog;

  return (
    <>
      <section ref={scroller} class="scroll from-bottom" tabIndex={0} aria-label={t('tab.talk')}>
        <div class="talk">
          {held && held.first > 0 && <Edge page={held.first} reached={earlier} />}
          {held && <Messages key={held.messages[0]?.conversationId} {...held} from="bottom" footerOf={footerOf} />}
          {!held && reachable && !error && <Loading />}
          {blank && <Empty icon="send" title={t('talk.empty')} />}
          {error && reachable && <Failure error={error} retry={retry} />}
          {(state === 'working' || state === 'starting') && <State state={state} />}
          {dialog && (
            <div class="card asking">
              <DialogCard key={dialog.id} session={session} dialog={dialog} />
            </div>
          )}
          {accepted.map((send) => (
            <Accepted key={send.receipt.id} {...send} preview={previews.get(send.receipt.id)} edit={edit} />
          ))}
          {own.map(({ letter, receipt }) => !receipt && <Unsent key={letter.id} letter={letter} edit={edit} away={!reachable} />)}
          {session.nextFiring && reachable && <Schedules session={session} />}
        </div>
      </section>
      <div class="dock">
        <Composer session={session} draft={draft} onSent={() => scroller.current?.scrollTo({ top: 0 })} />
      </div>
    </>
  );
}
