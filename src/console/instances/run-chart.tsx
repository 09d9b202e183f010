import { useQuery } from '@tanstack/react-query';
import { DateTime } from 'luxon';
import type { ReactNode } from 'react';
import type { Stats } from '../../api/shapes.ts';
import { call, url } from '../api/client.ts';
import { Switcher } from '../ui/fields.tsx';
import { bytes, count, duration } from '../ui/format.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { setQuery, useQueryParam } from '../ui/url.ts';

const PERIODS = [
  { name: 'hour', label: 'Hour', unit: 'minute', buckets: 60, format: 't' },
  { name: '', label: 'Day', unit: 'hour', buckets: 24, format: 't' },
  { name: 'week', label: 'Week', unit: 'day', buckets: 7, format: 'd LLL' },
  { name: 'month', label: 'Month', unit: 'day', buckets: 30, format: 'd LLL' },
] as const;

/**
 * A workflow's own page gives `workflow`. Without it the chart counts all workflows, or `only` the one with that id,
 * which may have been deleted.
 */
export function RunChart({ workflow, only }: { workflow?: string; only?: string }): ReactNode {
  const asked = useQueryParam('period');
  const { name, unit, buckets, format } = PERIODS.find((period) => period.name === asked) ?? PERIODS[1];
  const stats = useQuery({
    queryKey: ['stats', workflow, only, name],
    queryFn: () => {
      const end = DateTime.now()
        .startOf(unit)
        .plus({ [unit]: 1 });
      const start = end.minus({ [unit]: buckets });
      const query = { from: start.toUTC().toISO(), to: end.toUTC().toISO(), buckets, workflow: only };
      return call<Stats>('GET', workflow ? url`/workflows/${workflow}/stats` : '/stats', { query });
    },
    refetchInterval: 10_000,
  });
  const { total, index } = stats.data ?? {};
  return (
    <figure className="card padded stack chart">
      <figcaption className="row wrap">
        {total && (
          <>
            <span className="legend row" data-tone="accent">
              {count(total.runs, 'run')}
            </span>
            <span className="legend row" data-tone="red">
              {count(total.failures, 'failure')}
            </span>
            <span className="muted">{durationsOf(total)}</span>
          </>
        )}
        <span className="grow" />
        <Switcher
          value={name}
          options={PERIODS.map((period) => [period.name, period.label] as const)}
          onChange={(period) => setQuery({ period })}
        />
      </figcaption>
      <Loaded query={stats}>{(data) => <Bars stats={data} format={format} />}</Loaded>
      {index && !workflow && (
        <p className="hint">
          The index holds {bytes(index.bytes)} of {bytes(index.limitBytes)}.
        </p>
      )}
      {index?.warning && <Notice tone="amber">{index.warning}</Notice>}
      {index?.upgrading && <p className="hint">Older instances are still being counted, after an upgrade.</p>}
    </figure>
  );
}

function durationsOf({ medianMs, p95Ms }: Stats['total']): string {
  return medianMs === null ? '' : `Median ${duration(medianMs)}, 95th percentile ${duration(p95Ms ?? medianMs)}`;
}

function Bars({ stats: { buckets }, format }: { stats: Stats; format: string }): ReactNode {
  const most = Math.max(1, ...buckets.map(({ runs, failures }) => Math.max(runs, failures)));
  const every = Math.ceil(buckets.length / 7);
  return (
    <div className="plot">
      <div className="axis hint" aria-hidden="true">
        <span>{most.toLocaleString('en')}</span>
        <span>0</span>
      </div>
      <ol className="bars">
        {buckets.map((bucket, index) => {
          const { time, runs, failures } = bucket;
          const when = DateTime.fromISO(time).toFormat(format);
          const text = `${when}: ${count(runs, 'run')}, ${count(failures, 'failure')}. ${durationsOf(bucket)}`.trim();
          return (
            <li key={time} title={text} aria-label={text}>
              {failures > 0 && <span data-tone="red" style={{ height: `${(failures / most) * 100}%` }} />}
              {runs > failures && (
                <span data-tone="accent" style={{ height: `${((runs - failures) / most) * 100}%` }} />
              )}
              {(buckets.length - 1 - index) % every === 0 && (
                <small className="muted" data-minor={(buckets.length - 1 - index) % (2 * every) > 0 || undefined}>
                  {when}
                </small>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}
