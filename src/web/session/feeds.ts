// Keeps a session's conversation and receipts up to date. Nothing is asked while nothing happens.
import { useEffect, useRef, useState } from 'preact/hooks';
import { asSignalboxError, type SignalboxError } from '../../protocol/errors.js';
import type { Excerpt, OpenSend } from '../../protocol/methods/views.js';
import type { Receipt, Session } from '../../protocol/types.js';
import { useApp, useListener, useLoad } from '../state/app.js';
import { useAtom } from '../state/atom.js';

/** Inside the time limit of a call. It also covers a tool that goes idle before it writes its last rows. */
const WAIT_MS = 10_000;
const EARLIER_MESSAGES = 1000;
const RECEIPTS = 200;

type Held = Excerpt & { first: number };

export function useConversation(session: Session) {
  const { call, targetOf, connection } = useApp();
  const [held, setHeld] = useState<Held>();
  const [error, setError] = useState<SignalboxError>();
  const [round, setRound] = useState(0);
  const cursor = useRef<string | undefined>(undefined);
  const { address, state, stateSince, conversationId } = session;

  useEffect(() => {
    let wanted = true;
    async function follow(): Promise<void> {
      for (let more = true; more; ) {
        const next = await call('chat.read', { ...targetOf(session), cursor: cursor.current, waitMs: WAIT_MS });
        if (!wanted) return;
        const { first, messages } = next;
        cursor.current = next.cursor;
        setError(undefined);
        if (first !== null) setHeld({ ...next, first });
        else if (messages.length) setHeld((old) => old && { ...old, messages: [...old.messages, ...messages] });
        more = first !== null || messages.length > 0 || (state === 'working' && conversationId !== null);
      }
    }
    follow().catch((cause) => wanted && setError(asSignalboxError(cause)));
    return () => {
      wanted = false;
    };
  }, [address, state, stateSince, conversationId, session.lastSend?.at, round, useAtom(connection.epoch)]);

  async function earlier(): Promise<void> {
    const before = held?.first ?? 0;
    const { messages, first } = await call('chat.read', { ...targetOf(session), before, limit: EARLIER_MESSAGES });
    const fits = (old: Held) => old.first === before && old.messages[0]?.conversationId === messages[0]?.conversationId;
    setHeld((old) => (old && fits(old) ? { ...old, first: first ?? 0, messages: [...messages, ...old.messages] } : old));
  }

  return {
    held,
    error,
    retry: () => setRound(round + 1),
    earlier: () => void earlier().catch((cause) => setError(asSignalboxError(cause))),
  };
}

export type Preview = Omit<OpenSend, 'receipt'>;

/** The daemon forgets a prompt's text when it has no more use for it, so each that was seen is remembered here. */
export function useReceipts(session: Session) {
  const { call, targetOf, connection, outbox } = useApp();
  const [receipts, setReceipts] = useState(new Map<string, Receipt>());
  const previews = useRef(new Map<string, Preview>()).current;
  for (const { id, content } of outbox.letters.value) previews.set(id, { text: content.text, images: content.images.length });

  const learn = (news: Receipt[]) =>
    setReceipts((old) => {
      const fresh = news.filter(({ id, updatedAt }) => updatedAt >= (old.get(id)?.updatedAt ?? ''));
      return new Map([...old, ...fresh.map((receipt) => [receipt.id, receipt] as const)]);
    });

  const reachable = session.state !== 'unreachable';
  useLoad(() => call('chat.receipts', { ...targetOf(session), limit: RECEIPTS }).then(learn), [reachable]);
  // Why a send waits follows from the session's state, and has no event of its own.
  const open = useLoad(async () => {
    const sends = await call('chat.open', targetOf(session));
    for (const { receipt, ...preview } of sends) if (!previews.has(receipt.id)) previews.set(receipt.id, preview);
    learn(sends.map(({ receipt }) => receipt));
  }, [session.state, session.queued]);
  useListener(connection.change, (change) => {
    if (change?.type !== 'receipt' || change.receipt.address !== session.address) return;
    learn([change.receipt]);
    if (!previews.has(change.receipt.id)) open.reload();
  });
  return { receipts, previews };
}
