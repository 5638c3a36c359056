// Stored conversations of every tool on every host, searched as the person types.
import { useMemo, useState } from 'preact/hooks';
import type { HistoryPage, HistoryRow } from '../../protocol/types.js';
import { useAfter, useApp, useHostLabel, useLoad, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { hrefOf } from '../state/routes.js';
import { IconButton } from '../ui/icon.js';
import { Select } from '../ui/modal.js';
import { Await, Empty, HostErrors } from '../ui/notices.js';
import { Age, Folder, HostSelect, PageHeader, SearchBox, useQuery } from '../ui/parts.js';
import { Edge, Virtual } from '../ui/virtual.js';
import { DeleteConversation } from './delete.js';
import { Indexing } from './indexing.js';
import { Reader } from './reader.js';

const PAGE_ROWS = 60;

function Snippet({ snippet, highlights }: HistoryRow) {
  const cuts = [0, ...highlights.flat(), snippet.length];
  return cuts.slice(1).map((end, index) => {
    const piece = snippet.slice(cuts[index], end);
    return index % 2 ? <mark key={index}>{piece}</mark> : piece;
  });
}

function Found({ row, current, onDeleted }: { row: HistoryRow; current: boolean; onDeleted(ref: string): void }) {
  const [{ modal, route }, { t }, hostLabel] = [useApp(), useWords(), useHostLabel()];
  return (
    <div class="found">
      <a href={hrefOf({ page: 'history', subject: row.ref, query: route.value.query })} aria-current={current && 'page'} data-row>
        <b class="name">{row.title || row.conversationId}</b>
        {row.snippet && (row.highlights.length > 0 || row.snippet !== row.title) && (
          <span class="snippet">
            <Snippet {...row} />
          </span>
        )}
        <span class="facts">
          <Age at={row.updatedAt} />
          <span>{row.tool}</span>
          <span>{hostLabel(row.host)}</span>
          {row.cwd && <Folder path={row.cwd} />}
        </span>
      </a>
      <IconButton
        icon="trash"
        label={t('act.delete')}
        onClick={() => modal.set(<DeleteConversation row={row} onDeleted={onDeleted} />)}
      />
    </div>
  );
}

function useResults() {
  const { call, fail } = useApp();
  const [{ q = '', host, tool }] = useQuery();
  const fetchFrom = (offset: number) => {
    const filter = { host, tool, offset, limit: PAGE_ROWS };
    return q.trim() ? call('history.search', { ...filter, query: q }) : call('history.list', filter);
  };
  // A delete or a gap shifts the offsets, so all the pages that were read are fetched again, and replace the old ones at once.
  const depth = useMemo(() => ({ pages: 1 }), [q, host, tool]);
  const first = useLoad(async () => {
    const head = await fetchFrom(0);
    const rest: HistoryPage[] = [];
    for (let { next } = head; next !== null && rest.length + 1 < depth.pages; next = rest.at(-1)?.next ?? null)
      rest.push(await fetchFrom(next));
    return { ...head, rest };
  }, [depth]);
  const [later, setLater] = useState<{ after?: HistoryPage; pages: HistoryPage[] }>({ pages: [] });
  const pages = first.value ? [first.value, ...(later.after === first.value ? later.pages : first.value.rest)] : [];
  const next = first.loading ? null : (pages.at(-1)?.next ?? null);

  function more(): void {
    depth.pages = pages.length + 1;
    fetchFrom(next ?? 0).then((page) => setLater({ after: first.value, pages: [...pages.slice(1), page] }), fail);
  }
  // A conversation that grew between two pages has moved, and is on both.
  const rows = [...new Map(pages.flatMap((page) => page.rows).map((row) => [row.ref, row])).values()];
  return { first, rows, next, more };
}

export function History() {
  const [{ route, call }, { t }] = [useApp(), useWords()];
  const [{ subject, query }, [{ q = '', host = '', tool = '' }, setQuery]] = [useAtom(route), useQuery()];
  const { first, rows, next, more } = useResults();
  const tools = useLoad(() => call('tools.list'), []).value?.filter(({ conversations }) => conversations) ?? [];
  // A listing that was on its way during a delete may still hold the row.
  const [deleted, setDeleted] = useState<string[]>([]);
  const shown = rows.filter(({ ref }) => !deleted.includes(ref));
  const back = hrefOf({ page: 'history', query });
  const slow = useAfter(first.loading, 300);

  function onDeleted(ref: string): void {
    setDeleted((old) => [...old, ref]);
    first.reload();
    if (ref === route.value.subject) location.assign(back);
  }

  return (
    <div class="split">
      <div class="pane list">
        <PageHeader title={t('nav.history')} />
        <div class="filters">
          <SearchBox label={t('history.search')} value={q} onInput={(text) => setQuery({ q: text })} />
          <HostSelect filter value={host} onChange={(name) => setQuery({ host: name })} />
          <Select
            bare
            label={t('field.tool')}
            value={tool}
            onChange={(name) => setQuery({ tool: name })}
            options={[['', t('filter.tools')], ...tools.map(({ name }): [string, string] => [name, name])]}
          />
        </div>
        <div class="scroll" key={`${q}\n${host}\n${tool}`} aria-busy={slow}>
          <Await loaded={first}>
            {({ index, hostErrors }) => (
              <>
                <HostErrors errors={hostErrors} />
                {!index.complete && <Indexing index={index} reload={first.reload} />}
                <Virtual items={shown} rowHeight={76}>
                  {(row) => <Found key={row.ref} row={row} current={row.ref === subject} onDeleted={onDeleted} />}
                </Virtual>
                {next !== null && <Edge page={next} reached={more} />}
                {!shown.length && index.complete && (
                  <Empty icon="history" title={t(q || host || tool ? 'filter.none' : 'history.empty')} />
                )}
              </>
            )}
          </Await>
        </div>
      </div>
      <div class="pane detail">
        {subject ? (
          <Reader key={subject} reference={subject} back={back} onDeleted={onDeleted} />
        ) : (
          <Empty icon="history" title={t('history.pick')} />
        )}
      </div>
    </div>
  );
}
