// A session's work against its base.
import { useState } from 'preact/hooks';
import type { ChangedFile } from '../../protocol/methods/worktrees.js';
import type { Session } from '../../protocol/types.js';
import { useAfter, useApp, useLoad, useWords } from '../state/app.js';
import { Icon, IconButton } from '../ui/icon.js';
import { Await, Empty, Notice } from '../ui/notices.js';
import { Virtual } from '../ui/virtual.js';
import { linesOf } from './patch.js';

/** Beyond these, files start folded, so that the list of them stays in view. */
const OPEN_UP_TO = { files: 10, units: 20_000 };

const Counts = ({ additions, deletions }: Pick<ChangedFile, 'additions' | 'deletions'>) =>
  additions === null ? null : (
    <span class="counts">
      <span class="good">+{additions}</span> <span class="bad">−{deletions}</span>
    </span>
  );

function File({ file, few }: { file: ChangedFile; few: boolean }) {
  const { term } = useWords();
  const { path, oldPath, status, patch, omitted } = file;
  const [open, setOpen] = useState(few && patch.length < OPEN_UP_TO.units);
  return (
    <details class="card file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary data-row>
        <Icon name="chevron" />
        <code>{oldPath ? `${oldPath} → ${path}` : path}</code>
        <small>{term('file', status)}</small>
        <Counts {...file} />
      </summary>
      {open && (
        <div class="patch">
          <Virtual items={linesOf(patch)} rowHeight={19}>
            {({ kind, number, text }) => (
              <div class={kind} data-number={number}>
                <span>{text}</span>
              </div>
            )}
          </Virtual>
          {omitted && <p>{term('file', omitted)}</p>}
        </div>
      )}
    </details>
  );
}

export function Changes({ session }: { session: Session }) {
  const [{ call, targetOf }, { t }] = [useApp(), useWords()];
  const loaded = useLoad(() => call('worktrees.diff', targetOf(session)), [session.stateSince]);
  const slow = useAfter(loaded.loading && loaded.value !== undefined, 300);
  if (loaded.error?.code === 'not-a-repository') return <Empty icon="branch" title={t('changes.outside')} text={session.cwd} />;
  return (
    <div class="scroll" aria-busy={slow}>
      <div class="page">
        <Await loaded={loaded}>
          {({ base, totals, files }) => (
            <>
              <div class="title">
                <span>{t('changes.against', { base: base.branch ?? 'HEAD', count: totals.files })}</span>
                <Counts {...totals} />
                <span class="gap" />
                <IconButton icon="history" label={t('do.refresh')} onClick={loaded.reload} />
              </div>
              {files.map((file) => (
                <File key={file.path} file={file} few={files.length <= OPEN_UP_TO.files} />
              ))}
              {totals.files > files.length && (
                <Notice tone="plain">{t('changes.more', { count: totals.files - files.length })}</Notice>
              )}
              {!totals.files && <Empty icon="branch" title={t('changes.none')} />}
            </>
          )}
        </Await>
      </div>
    </div>
  );
}
