// Deleting a stored conversation. Its host is asked whether it can before the person is asked whether to.
import { SignalboxError } from '../../protocol/errors.js';
import { LOCAL_HOST } from '../../protocol/keys.js';
import type { HistoryRow } from '../../protocol/types.js';
import { erasureText } from '../session/actions.js';
import { useAfter, useApp, useHostLabel, useLoad, useWords } from '../state/app.js';
import { Form } from '../ui/modal.js';
import { Failure, Notice } from '../ui/notices.js';

const CAPABILITY = 'history.delete.v1';
const SAY_SO_AFTER_MS = 1000;

export function DeleteConversation({ row, onDeleted }: { row: HistoryRow; onDeleted(ref: string): void }) {
  const [{ call, toast }, words] = [useApp(), useWords()];
  const [{ t }, host] = [words, useHostLabel()(row.host)];
  const { ref, title, conversationId } = row;

  const check = useLoad(async () => {
    const { capabilities } = row.host === LOCAL_HOST ? await call('hello') : await call('hosts.get', { name: row.host });
    if (!capabilities.includes(CAPABILITY)) throw new SignalboxError('unsupported', t('delete.outdated', { host }));
    // What forbade it when the row was listed may have ended since.
    const { deletion } = row.deletion.refused ? (await call('history.get', { ref })).row : row;
    if (deletion.refused) throw new SignalboxError(deletion.refused.code, deletion.refused.message, deletion.refused.hint);
    return deletion.mode;
  }, []);
  const slow = useAfter(check.loading, SAY_SO_AFTER_MS);
  const mode = !check.error && check.value;

  async function erase(): Promise<void> {
    toast.set({ text: erasureText(words, await call('history.delete', { ref })) });
    onDeleted(ref);
  }

  return (
    <Form danger title={t('delete.title')} action={t('act.delete')} submit={erase} disabled={!mode}>
      {slow && <Notice tone="plain">{t('delete.checking', { host })}</Notice>}
      {check.error && <Failure error={check.error} retry={check.reload} />}
      {mode && (
        <p>
          {t('delete.what', { title: title || conversationId, host })} {t(mode === 'trash' ? 'delete.trash' : 'delete.permanent')}
        </p>
      )}
    </Form>
  );
}
