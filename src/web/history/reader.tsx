// One stored conversation: read, resume, export or delete it.
import { useMemo, useState } from 'preact/hooks';
import { asMarkdown, readWhole } from '../../client/conversation.js';
import { MAIN_AGENT } from '../../protocol/keys.js';
import type { Result } from '../../protocol/methods.js';
import type { HistoryRow } from '../../protocol/types.js';
import { Messages } from '../session/messages.js';
import { useApp, useHostLabel, useLoad, useWords } from '../state/app.js';
import { sessionHref } from '../state/routes.js';
import { Icon, IconButton } from '../ui/icon.js';
import { Check, Field, type Fields, Form, Select } from '../ui/modal.js';
import { Await } from '../ui/notices.js';
import { Folder } from '../ui/parts.js';
import { Edge } from '../ui/virtual.js';
import { DeleteConversation } from './delete.js';

function Resume({ row: { ref, host, conversationId } }: { row: HistoryRow }) {
  const [{ call, target, agent }, { t }, hostLabel] = [useApp(), useWords(), useHostLabel()];
  async function resume(field: Fields): Promise<void> {
    const { address } = await call('sessions.create', { ...target(field('name') ?? ''), ref, trust: Boolean(field('trust')) });
    location.assign(sessionHref(address));
  }
  return (
    <Form title={t('history.resume')} action={t('history.resume')} submit={resume}>
      <Field
        name="name"
        label={t('field.name')}
        required
        defaultValue={conversationId.slice(-8)}
        help={`${agent.value || MAIN_AGENT} · ${hostLabel(host)}`}
      />
      <Check name="trust" label={t('new.trust')} />
    </Form>
  );
}

function Export({ row: { ref, conversationId } }: { row: HistoryRow }) {
  const [{ call }, { t }] = [useApp(), useWords()];
  const [format, setFormat] = useState('md');
  async function save(): Promise<void> {
    const conversation = await readWhole({ call }, ref);
    const text = format === 'md' ? asMarkdown(conversation) : JSON.stringify(conversation, null, 2);
    const href = URL.createObjectURL(new Blob([text, '\n'], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download: `${conversationId}.${format}` }).click();
    // Safari reads it only once the person has agreed to the download.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return (
    <Form title={t('history.export')} action={t('history.export')} submit={save}>
      <Select
        label={t('history.format')}
        value={format}
        onChange={setFormat}
        options={[
          ['md', 'Markdown'],
          ['json', 'JSON'],
        ]}
      />
    </Form>
  );
}

function Pages({ first }: { first: Result<'history.get'> }) {
  const [{ call, fail }, { t }] = [useApp(), useWords()];
  const [later, setLater] = useState<{ after?: typeof first; pages: (typeof first)[] }>({ pages: [] });
  const pages = [first, ...(later.after === first ? later.pages : [])];
  const messages = useMemo(() => pages.flatMap((page) => page.messages), [first, later]);
  const cursor = pages.at(-1)?.next;
  return (
    <section class="scroll" tabIndex={0} aria-label={t('tab.talk')}>
      <div class="talk">
        <Messages messages={messages} from="top" />
        {cursor && (
          <Edge
            page={cursor}
            reached={() =>
              call('history.get', { ref: first.row.ref, cursor }).then(
                (page) => setLater({ after: first, pages: [...pages.slice(1), page] }),
                fail,
              )
            }
          />
        )}
      </div>
    </section>
  );
}

export function Reader({ reference, back, onDeleted }: { reference: string; back: string; onDeleted(ref: string): void }) {
  const [{ call, modal }, { t }, hostLabel] = [useApp(), useWords(), useHostLabel()];
  const loaded = useLoad(() => call('history.get', { ref: reference }), []);
  const row = loaded.value?.row;
  return (
    <>
      <header class="bar">
        <a class="button quiet square narrow-only" href={back} aria-label={t('nav.history')}>
          <Icon name="back" />
        </a>
        {row && (
          <>
            <div class="heading">
              <h2 class="name">{row.title || row.conversationId}</h2>
              <div class="facts">
                <span>{row.tool}</span>
                <span>{hostLabel(row.host)}</span>
                {row.cwd && <Folder path={row.cwd} />}
              </div>
            </div>
            <IconButton icon="download" label={t('history.export')} onClick={() => modal.set(<Export row={row} />)} />
            <IconButton
              icon="trash"
              label={t('act.delete')}
              onClick={() => modal.set(<DeleteConversation row={row} onDeleted={onDeleted} />)}
            />
            {row.session ? (
              <a class="button primary" href={sessionHref(row.session)}>
                {t('history.open')}
              </a>
            ) : (
              <button type="button" class="primary" onClick={() => modal.set(<Resume row={row} />)}>
                {t('history.resume')}
              </button>
            )}
          </>
        )}
      </header>
      <Await loaded={loaded}>{(first) => <Pages first={first} />}</Await>
    </>
  );
}
