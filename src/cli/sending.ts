// What `send`, `run` and `wait` share: sending, and following a send to the end of its turn.
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST, resolveTarget } from '../protocol/keys.js';
import type { Params } from '../protocol/methods.js';
import { isOver } from '../protocol/receipts.js';
import { shellWord } from '../protocol/text.js';
import type { Receipt, Session } from '../protocol/types.js';
import { askPerson } from './answering.js';
import type { Context } from './command.js';
import { printable } from './style.js';

const LAST_LOOK_MS = 3000;

/** How long is left of a timeout that starts now; undefined for none. */
export function countdown(timeoutMs: number | undefined): () => number | undefined {
  const start = Date.now();
  return () => timeoutMs && Math.max(1, start + timeoutMs - Date.now());
}

/** A timeout ends the waiting, not the send, so its receipt is still the result. */
function receiptAfterTimeout({ client }: Context, id: string, host: string) {
  return (cause: unknown): Promise<Receipt> => {
    const error = asSignalboxError(cause).about(id);
    return error.code === 'timeout'
      ? client.call('chat.receipt', { id, host }, { timeoutMs: LAST_LOOK_MS }).catch(() => Promise.reject(error))
      : Promise.reject(error);
  };
}

export function send(
  context: Context,
  params: Params<'chat.send'> & { id: string },
  timeoutMs: number | undefined,
): Promise<Receipt> {
  const { host } = resolveTarget(params);
  context.terminal.onInterrupt = `The send goes on. See \`signalbox receipt ${shellWord(params.id)}${host === LOCAL_HOST ? '' : ` --host ${host}`}\`.`;
  context.terminal.progress('sending…');
  return context.client.call('chat.send', params, { timeoutMs }).catch(receiptAfterTimeout(context, params.id, host));
}

/** Calls `changed` with the session now, and after each change. */
function watch({ client }: Context, id: string, changed: (session: Session) => void): Promise<() => void> {
  return client.subscribe({
    onSnapshot: ({ sessions }) => sessions.filter((session) => session.id === id).forEach(changed),
    onEvent: (event) => event.type === 'session' && event.session.id === id && changed(event.session),
  });
}

/** False if the person leaves the dialog open. */
async function offer(context: Context, { address, sessionId, dialog }: Receipt): Promise<boolean> {
  const { client, terminal } = context;
  if (!dialog) return false;
  const closed = new AbortController();
  const stop = await watch(context, sessionId, (session) => session.dialog?.id !== dialog.id && closed.abort());
  terminal.say(`${terminal.style.bold(printable(address))} asks:`);
  const choice = await askPerson(terminal, dialog, closed.signal).finally(stop);
  if (closed.signal.aborted) terminal.say('\nIt was answered elsewhere.');
  else if (choice) {
    await client.call('dialogs.respond', { key: address, dialogId: dialog.id, ...choice }).catch((error) => {
      if (asSignalboxError(error).code !== 'stale-dialog') throw error;
    });
  }
  return closed.signal.aborted || choice !== undefined;
}

/** Waits for the end of a send's turn, or for a dialog that is not answered in place. */
export function follow(context: Context, first: Receipt, left: () => number | undefined, offering = false): Promise<Receipt> {
  return followTurn(context, first, left, offering).catch((cause) => {
    // "Unreachable" would say that nothing has left.
    const { code, message } = asSignalboxError(cause);
    if (code !== 'host-unreachable') throw cause;
    const again = `signalbox wait ${shellWord(first.address)} --send ${shellWord(first.id)}`;
    throw new SignalboxError('link-lost', `The send is stored there, but ${message}`, `Wait again with \`${again}\`.`, first.id);
  });
}

async function followTurn(context: Context, first: Receipt, left: () => number | undefined, offering: boolean): Promise<Receipt> {
  const { client, terminal } = context;
  const { host } = resolveTarget({ key: first.address });
  let receipt = first;
  terminal.onInterrupt = `It goes on. Wait again with \`signalbox wait ${shellWord(first.address)} --send ${shellWord(first.id)}\`.`;
  for (;;) {
    const { id, address, sessionId } = receipt;
    if (isOver(receipt)) return receipt;
    const show = (session: Session) =>
      terminal.progress(
        `${session.address} is ${session.state === 'idle' && session.verifying ? 'being verified' : session.state}${session.queued ? `, ${session.queued} queued` : ''}…`,
      );
    const stop = terminal.showsProgress ? await watch(context, sessionId, show) : undefined;
    receipt = await client
      .call('chat.wait', { key: address, sendId: id, timeoutMs: left() })
      .then((waited) => waited.receipt ?? receipt, receiptAfterTimeout(context, id, host))
      .finally(stop);
    if (!(offering && terminal.interactive && (await offer(context, receipt)))) return receipt;
    receipt = await client.call('chat.receipt', { id, host });
  }
}
