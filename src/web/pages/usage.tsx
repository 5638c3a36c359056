// Tokens and cost, by day and by whatever else the person picks.
import { useState } from 'preact/hooks';
import { tokensIn } from '../../protocol/spend.js';
import type { Usage as Report, Spend } from '../../protocol/types.js';
import { Indexing } from '../history/indexing.js';
import { useApp, useLoad, useWords } from '../state/app.js';
import { Select } from '../ui/modal.js';
import { Await, Empty, HostErrors } from '../ui/notices.js';
import { HostSelect, PageHeader, useQuery } from '../ui/parts.js';

const KINDS = ['input', 'output', 'cacheWrite', 'cacheRead'] as const;
const GROUPINGS = ['model', 'tool', 'project', 'session', 'day'] as const;
const SPANS = [7, 30, 90, 365];
const MOST_ROWS = 100;

/** The local midnights of the last `count` days, oldest first. */
const lastDays = (count: number, now = new Date()) =>
  Array.from({ length: count }, (_, index) => new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 + index - count));

interface Measure {
  of(spend: Spend): number;
  text(value: number): string;
}

function useCost(): (spend: Spend) => string {
  const { money } = useWords();
  return ({ costUsd, knownCostUsd }) => (costUsd !== null ? money(costUsd) : knownCostUsd ? `≥ ${money(knownCostUsd)}` : '–');
}

/** The same figures are in the table, by day, for whoever cannot see it. */
function Chart({ days, rows, measure }: { days: Date[]; rows: Report['rows']; measure: Measure }) {
  const { t, locale } = useWords();
  const [pointed, setPointed] = useState<number>();
  const byDay = new Map(rows.map((row) => [row.key, measure.of(row)]));
  const values = days.map((day) => byDay.get(day.toLocaleDateString('sv')) ?? 0);
  const top = Math.max(...values) || 1;
  const date = (index: number) => days.at(index)?.toLocaleDateString(locale, { month: 'short', day: 'numeric' });
  const told = pointed ?? values.indexOf(Math.max(...values));
  return (
    <figure class="card chart">
      <figcaption>
        <b>{measure.text(values[told] ?? 0)}</b> <small>{date(told)}</small>
      </figcaption>
      <div class="bars" role="img" aria-label={t('usage.day')} onPointerLeave={() => setPointed(undefined)}>
        {values.map((value, index) => (
          <span key={index} class={index === told ? 'told' : ''} onPointerEnter={() => setPointed(index)}>
            <i style={{ height: `${(100 * value) / top}%` }} />
          </span>
        ))}
      </div>
      <footer>
        <small>{date(0)}</small>
        <small>{date(days.length >> 1)}</small>
        <small>{date(-1)}</small>
      </footer>
    </figure>
  );
}

function Table({ heading, rows, measure }: { heading: string; rows: Report['rows']; measure: Measure }) {
  const [{ t, count }, cost] = [useWords(), useCost()];
  const top = rows.reduce((most, row) => Math.max(most, measure.of(row)), 0) || 1;
  return (
    <table class="card figures">
      <thead>
        <tr>
          <th>{heading}</th>
          {KINDS.map((kind) => (
            <th key={kind} class="wide-only">
              {t(`usage.${kind}`)}
            </th>
          ))}
          <th>{t('usage.tokens')}</th>
          <th>{t('usage.cost')}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.key}>
            <th scope="row" title={row.key}>
              <div class="name">{row.title || row.key || '–'}</div>
              <i style={{ width: `${(100 * measure.of(row)) / top}%` }} />
            </th>
            {KINDS.map((kind) => (
              <td key={kind} class="wide-only">
                {count(row[kind])}
              </td>
            ))}
            <td>{count(tokensIn(row))}</td>
            <td>{cost(row)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Usage() {
  const [{ call }, { t, count, money }, cost, [query, setQuery]] = [useApp(), useWords(), useCost(), useQuery()];
  const span = SPANS.find((days) => String(days) === query.days) ?? 30;
  const by = GROUPINGS.find((grouping) => grouping === query.by) ?? 'model';
  const measure: Measure =
    query.show === 'tokens' ? { of: tokensIn, text: count } : { of: (spend) => spend.knownCostUsd, text: money };
  const loaded = useLoad(async () => {
    const days = lastDays(span);
    const filter = {
      host: query.host,
      since: days[0]?.toISOString(),
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    };
    const [daily, { rows }] = await Promise.all([
      call('history.usage', { ...filter, by: 'day' }),
      call('history.usage', { ...filter, by }),
    ]);
    return { days, daily, rows };
  }, [span, by, query.host]);
  const named = (grouping: typeof by) =>
    t(
      grouping === 'day'
        ? 'usage.day'
        : grouping === 'project'
          ? 'field.folder'
          : grouping === 'session'
            ? 'tab.talk'
            : `field.${grouping}`,
    );

  return (
    <>
      <PageHeader title={t('nav.usage')} />
      <div class="scroll">
        <div class="page">
          <div class="filters">
            <Select
              bare
              label={t('usage.period')}
              value={String(span)}
              onChange={(days) => setQuery({ days })}
              options={SPANS.map((days) => [String(days), t('usage.days', { days })])}
            />
            <Select
              bare
              label={t('usage.measure')}
              value={query.show ?? ''}
              onChange={(show) => setQuery({ show })}
              options={[
                ['', t('usage.cost')],
                ['tokens', t('usage.tokens')],
              ]}
            />
            <HostSelect filter value={query.host ?? ''} onChange={(host) => setQuery({ host })} />
          </div>
          <Await loaded={loaded}>
            {({ days, daily: { totals, hostErrors, index, unpricedModels, pricesAsOf, rows: daily }, rows }) => (
              <>
                <HostErrors errors={hostErrors} />
                {!index.complete && <Indexing index={index} reload={loaded.reload} />}
                {rows.length ? (
                  <>
                    <dl class="card totals">
                      {[[t('usage.cost'), cost(totals)], ...KINDS.map((kind) => [t(`usage.${kind}`), count(totals[kind])])].map(
                        ([name, value]) => (
                          <div key={name}>
                            <dt>{name}</dt>
                            <dd>{value}</dd>
                          </div>
                        ),
                      )}
                    </dl>
                    <Chart days={days} rows={daily} measure={measure} />
                    <div class="filters">
                      <Select
                        bare
                        label={t('usage.by')}
                        value={by}
                        onChange={(value) => setQuery({ by: value })}
                        options={GROUPINGS.map((grouping) => [grouping, named(grouping)])}
                      />
                    </div>
                    <Table
                      heading={named(by)}
                      measure={measure}
                      rows={
                        by === 'day'
                          ? rows.toReversed()
                          : rows.toSorted((a, b) => measure.of(b) - measure.of(a)).slice(0, MOST_ROWS)
                      }
                    />
                    <small>
                      {t('usage.prices', { date: pricesAsOf })}{' '}
                      {unpricedModels.length > 0 && t('usage.unpriced', { models: unpricedModels.join(', ') })}
                    </small>
                  </>
                ) : (
                  index.complete && <Empty icon="usage" title={t('usage.empty')} />
                )}
              </>
            )}
          </Await>
        </div>
      </div>
    </>
  );
}
