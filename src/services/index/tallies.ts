// Counts of what happened, by workflow and time. They hold nothing of any one instance, and outlive erasure.
//
// A row's `counts` is a JSON object, so that all that one write adds to a workflow is one row written. Its names are:
//   r17, f17   runs begun, and failures, in second 17 of a minute. In a longer span they are plain `r` and `f`
//   d42        instances that completed with a duration in bin 42
//   swaiting   how many more instances have this status than before
//   sruns      runs again, and in `sfailures` failures, kept with the statuses so that they add up to a total for all time
// As rows age they are folded into longer spans, and their statuses into one total, so a reader meets few of them.

import { type SQL, sql } from 'drizzle-orm';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../language/time/periods.ts';
import type { Env } from '../../platform/env.ts';
import { transact, workflowsIn } from './statements.ts';

/** The span of the row that totals the statuses. */
export const TOTAL = 0;
/** Each span, and for how long it is kept before it is folded into the next. Every zone is whole quarters from UTC. */
export const LEVELS = [
  { span: MINUTE_MS, kept: 2 * HOUR_MS },
  { span: 15 * MINUTE_MS, kept: 2 * DAY_MS },
  { span: HOUR_MS, kept: 40 * DAY_MS },
  { span: DAY_MS, kept: Number.POSITIVE_INFINITY },
];
/** Each bin of durations is this much wider than the last, so a percentile is within 1% of the truth. */
const GROWTH = 1.02;
const FOLDED_AT_ONCE = 500;

export type Place = [span: number, time: number];

function floorTo(time: number, span: number): number {
  return Math.floor(time / span) * span;
}

/** The row that counts what happened at `time`. */
export function placeOf(time: number, now: number): Place {
  const span = LEVELS.find(({ kept }) => now - time < kept)?.span ?? DAY_MS;
  return [span, floorTo(time, span)];
}

/** The row, and the name in it, that counts a run or a failure. */
export function eventAt(kind: 'r' | 'f', time: number, now: number): [...Place, name: string] {
  const [span, start] = placeOf(time, now);
  return [span, start, span === MINUTE_MS ? kind + Math.floor((time - start) / 1000) : kind];
}

export function binOf(ms: number): number {
  return ms < 1 ? 0 : 1 + Math.round(Math.log(ms) / Math.log(GROWTH));
}

export function durationOf(bin: number): number {
  return bin === 0 ? 0 : Math.round(GROWTH ** (bin - 1));
}

/** `changes` has the columns workflow, span, time, version, name and amount. */
export function addToTallies(changes: SQL): SQL {
  return sql`
    insert into tallies (workflow, span, time, version, counts)
    select workflow, span, time, version, json_group_object(name, amount) from (
      select workflow, span, time, version, name, sum(amount) as amount from (${changes})
      group by 1, 2, 3, 4, 5 having sum(amount) <> 0)
    where true group by 1, 2, 3, 4
    on conflict do update set counts = json_patch(counts, (
      select json_group_object(key, value + coalesce(tallies.counts ->> key, 0)) from json_each(excluded.counts)))`;
}

function folding(span: number, into: number, before: number): SQL[] {
  const due = sql`
    from tallies where workflow in ${workflowsIn('tallies')} and span = ${span} and time < ${before}
    order by workflow, span, time, version limit ${FOLDED_AT_ONCE}`;
  return [
    addToTallies(sql`
      select workflow, version, value as amount, iif(key glob '[rf]*', substr(key, 1, 1), key) as name,
        iif(key glob 's*', ${TOTAL}, ${into}) as span, iif(key glob 's*', 0, time - time % ${into}) as time
      from (select * ${due}) cross join json_each(counts)`),
    sql`delete from tallies where (workflow, span, time, version) in (select workflow, span, time, version ${due})`,
  ];
}

/** Folds some of the rows that are due, and says whether there may be more. */
export async function foldTallies(env: Env): Promise<boolean> {
  const statements = LEVELS.flatMap(({ span, kept }, level) => {
    const into = LEVELS[level + 1]?.span;
    return into ? folding(span, into, floorTo(env.clock.now() - kept, into)) : [];
  });
  return (await transact(env, statements)).some(({ meta }) => meta.changes >= FOLDED_AT_ONCE);
}
