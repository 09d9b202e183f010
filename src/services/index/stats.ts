// Counts for charts, alerts and metrics. None of them reads more rows because there are more instances.

import { type SQL, sql } from 'drizzle-orm';
import { type Status, status } from '../../engine/views.ts';
import { MINUTE_MS, PERIOD_MS } from '../../language/time/periods.ts';
import type { Env } from '../../platform/env.ts';
import { hasOldRows } from './old-rows.ts';
import { groupsOf, type Owner } from './owners.ts';
import { REACH } from './search.ts';
import { inGroups } from './sources.ts';
import { all, select, transact, workflowsIn } from './statements.ts';
import { durationOf, LEVELS, TOTAL } from './tallies.ts';

/** D1's limit for one database. */
const LIMIT_BYTES = 10_000_000_000;
const WARNING_BYTES = 0.7 * LIMIT_BYTES;
const MOST_FAILING = 500;

/** The workflow to count. Its id alone also takes in any deleted workflow that had that id, and an `Owner` does not. */
export type Subject = string | Owner;

function ownerOf(subject: Subject): Owner {
  return typeof subject === 'string' ? { id: subject, firstVersion: 1, created: 0 } : subject;
}

function talliesOf(subject: Subject | undefined): SQL {
  if (subject === undefined) return sql`workflow in ${workflowsIn('tallies')}`;
  const { id, firstVersion, created } = ownerOf(subject);
  const ownTest = sql`version = 0 and (span = ${TOTAL} or time + span > ${created})`;
  return sql`workflow = ${id} and (version >= ${firstVersion} or ${ownTest})`;
}

export interface Figures {
  runs: number;
  failures: number;
  /** From start to finish, of the instances that completed. Null if none did. */
  medianMs: number | null;
  p95Ms: number | null;
}

export interface RunStats {
  bucketMs: number;
  buckets: (Figures & { time: number })[];
  total: Figures;
}

export interface StatsQuery {
  workflow?: Subject | undefined;
  from: number;
  to: number;
  /** 1 by default. */
  buckets?: number;
  /** Whether test runs count. They do by default. */
  tests?: boolean;
}

type Count = { bucket: number; name: string; amount: number };

function figuresOf(counts: Count[]): Figures {
  const named = (kind: string): Count[] => counts.filter(({ name }) => name.startsWith(kind));
  const sum = (kind: string): number => named(kind).reduce((total, { amount }) => total + amount, 0);
  const bins = named('d')
    .map(({ name, amount }) => ({ bin: Number(name.slice(1)), amount }))
    .sort((one, other) => one.bin - other.bin);
  const percentile = (percent: number): number | null => {
    let left = Math.ceil((sum('d') * percent) / 100);
    for (const { bin, amount } of bins) {
      left -= amount;
      if (left <= 0) return durationOf(bin);
    }
    return null;
  };
  return { runs: sum('r'), failures: sum('f'), medianMs: percentile(50), p95Ms: percentile(95) };
}

/** A count that straddles two buckets goes to the later. Buckets are whole seconds. */
export async function stats(
  env: Env,
  { workflow, from, to, buckets = 1, tests = true }: StatsQuery,
): Promise<RunStats> {
  await hasOldRows(env);
  const bucketMs = Math.ceil((to - from) / buckets / 1000) * 1000;
  const length = Math.ceil((to - from) / bucketMs);
  // What happens at this very instant belongs to a period that ends now.
  const until = to >= env.clock.now() ? to + 1 : to;
  const rows = LEVELS.map(
    ({ span }) => sql`
      select span, time, counts from tallies
      where ${all(talliesOf(workflow), tests ? undefined : sql`version > 0`)}
        and span = ${span} and time > ${from - span} and time < ${until}`,
  );
  const bySecond = sql`key glob '[rf][0-9]*'`;
  const counts = await select<Count>(
    env,
    sql`
      select min(cast((min(start + width - 1, ${Math.max(from, env.clock.now())}) - ${from}) / ${bucketMs} as integer), ${length - 1})
        as bucket, name, sum(amount) as amount
      from (
        select iif(${bySecond}, substr(key, 1, 1), key) as name, value as amount,
          time + iif(${bySecond}, substr(key, 2) * 1000, 0) as start, iif(${bySecond}, 1000, span) as width
        from (${sql.join(rows, sql` union all `)}) cross join json_each(counts) where key not glob 's*')
      where start + width > ${from} and start < ${until} group by 1, 2`,
  );
  const byBucket = Array.from({ length }, (): Count[] => []);
  for (const count of counts) byBucket[count.bucket]?.push(count);
  return {
    bucketMs,
    buckets: byBucket.map((own, at) => ({ time: from + at * bucketMs, ...figuresOf(own) })),
    total: figuresOf(counts),
  };
}

/** The last minute, hour or day of one workflow, without its test runs. */
export async function countRecent(env: Env, workflow: Subject, per: 'minute' | 'hour' | 'day'): Promise<Figures> {
  const to = env.clock.now();
  return (await stats(env, { workflow, from: to - PERIOD_MS[per], to, tests: false })).total;
}

/** For each workflow of which an instance has completed in this minute or so many before it. */
export async function recentDurations(
  env: Env,
  minutes: number,
): Promise<({ workflow: string } & Pick<Figures, 'medianMs' | 'p95Ms'>)[]> {
  const rows = await select<{ workflow: string; bins: string }>(
    env,
    sql`
      select workflow, json_group_array(json_object('name', key, 'amount', amount)) as bins from (
        select workflow, key, sum(value) as amount from tallies cross join json_each(counts)
        where ${talliesOf(undefined)} and span = ${MINUTE_MS} and time > ${env.clock.now() - (minutes + 1) * MINUTE_MS}
          and key glob 'd*' group by 1, 2)
      group by workflow order by workflow`,
  );
  return rows.map(({ workflow, bins }) => ({ workflow, ...figuresOf(JSON.parse(bins)) }));
}

/** How many instances, test runs aside, are waiting and have not been updated for so long. It stops at 5,000. */
export async function countWaiting(env: Env, workflow: Subject, seconds: number): Promise<number> {
  await hasOldRows(env);
  const before = env.clock.now() - seconds * 1000;
  const groups = sql`${groupsOf(ownerOf(workflow))} and status = 'waiting' and version is not null`;
  const [row] = await select<{ amount: number }>(
    env,
    sql`
      select (select count(*) from (${inGroups(groups, 'late', sql`late < ${before}`)} limit ${REACH}))
        + (select count(*) from (${inGroups(groups, 'created', sql`created < ${before}`)} limit ${REACH})
          cross join summaries using (id) where late is null and updated < ${before}) as amount`,
  );
  return Math.min(row?.amount ?? 0, REACH);
}

export type StatusCounts = { workflow: string } & Record<Status | 'runs' | 'failures', number>;

/** For each workflow, deleted ones too. `runs`, `failures`, `completed` and `cancelled` never fall. */
export async function countByStatus(env: Env, workflow?: Subject): Promise<StatusCounts[]> {
  await hasOldRows(env);
  const sums = [...status.options, 'runs', 'failures'].map(
    (name) => `coalesce(sum(counts ->> 's${name}'), 0) as ${name}`,
  );
  return select(
    env,
    sql`
      select workflow, ${sql.raw(sums.join())} from tallies
      where ${talliesOf(workflow)} and span <= ${MINUTE_MS} group by workflow order by workflow`,
  );
}

export interface FailingGroup {
  workflow: string;
  /** Null if no step failed, or if the instances failed under release 0.1.0. */
  step: string | null;
  code: string;
  count: number;
  /** That of the newest instance. */
  message: string;
}

/** The instances that are failed now, in the 500 largest groups, largest first. */
export async function failing(env: Env): Promise<FailingGroup[]> {
  await hasOldRows(env);
  const newest = (column: string): SQL =>
    sql.raw(`(select ${column} from summaries where grp = key order by created desc limit 1)`);
  // Beside `max`, SQLite takes a bare column from the row that has the greatest.
  return select(
    env,
    sql`
      select workflow, step, code, count, ${newest('message')} as message from (
        select workflow, step, code, sum(failing) as count, key, max(${newest('created')}) from groups
        where failing > 0 group by 1, 2, 3 order by count desc, 1, 2, 3 limit ${MOST_FAILING})`,
  );
}

export interface Size {
  bytes: number;
  limitBytes: number;
  /** What to do about it, from 70% of the limit on. */
  warning: string | null;
  /** Whether rows of release 0.1.0 are still being moved. Until they have been, the counts lack them. */
  upgrading: boolean;
}

export async function size(env: Env): Promise<Size> {
  const [answer] = await transact(env, [sql`select 1 from instances limit 1`]);
  const bytes = answer?.meta.size_after ?? 0;
  const used = `The index holds ${(bytes / 1e9).toFixed(1)} GB of the ${LIMIT_BYTES / 1e9} GB that D1 allows.`;
  const remedy = 'Once it is full, workflows still run but are not listed. Erase old instances, and set retentionDays.';
  const warning = bytes >= WARNING_BYTES ? `${used} ${remedy}` : null;
  return { bytes, limitBytes: LIMIT_BYTES, warning, upgrading: Boolean(answer?.results.length) };
}
