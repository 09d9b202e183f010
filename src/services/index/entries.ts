// What a summary becomes in the index, and the statements that store it. What is added to a count is the difference
// between an entry and the row that it replaces, in the same transaction, so a write that is repeated adds nothing.

import { type SQL, sql } from 'drizzle-orm';
import type { Summary } from '../../engine/views.ts';
import { MINUTE_MS } from '../../language/time/periods.ts';
import { START_KEY } from './filter.ts';
import { PROMPT_MS } from './tables.ts';
import { addToTallies, binOf, eventAt, placeOf, TOTAL } from './tallies.ts';
import { excerpt, previewOf, searchTextOf } from './text.ts';

const COLUMNS = [
  ...['id', 'revision', 'grp', 'workflow', 'version', 'status', 'trigger', 'created', 'updated', 'late', 'failed'],
  ...['failures', 'timed', 'step', 'code', 'message', 'warnings', 'terms', 'preview', 'search'],
];

/**
 * A run, a failure or a duration that the tallies may not have counted yet. A failure stands for those of the
 * instance's failures whose numbers are above `after` and up to `upTo`.
 */
type Event = [span: number, time: number, name: string, after?: number, upTo?: number];

function eventsOf({ created, finished, status, failures: { count, times } }: Summary, now: number): Event[] {
  const events: Event[] = [eventAt('r', created, now)];
  for (const [at, time] of times.entries()) {
    // The oldest time that is kept stands for those before it too.
    const upTo = count - times.length + at + 1;
    events.push([...eventAt('f', time, now), at === 0 ? 0 : upTo - 1, upTo]);
  }
  if (status === 'completed' && finished !== null)
    events.push([...placeOf(finished, now), `d${binOf(finished - created)}`]);
  return events;
}

export function entryOf(summary: Summary, now: number): Record<string, unknown> {
  const { id, revision, workflow, version, status, trigger, created, updated, error, failures, erased } = summary;
  const [step, code, warnings] = [error?.step ?? null, error?.code ?? null, summary.warnings.length];
  const statusPlace = placeOf(updated, now);
  return {
    ...{ id, revision, workflow, version, status, trigger, created, updated, step, code, warnings },
    grp: erased ? null : JSON.stringify([workflow, version, status, trigger, step, code, Math.min(warnings, 1)]),
    late: erased || (updated >= created && updated <= created + PROMPT_MS) ? null : updated,
    failed: erased ? null : failures.times.at(-1),
    failures: failures.count,
    timed: status === 'completed',
    message: error && excerpt(error.message),
    terms: { ...summary.labels, [START_KEY]: summary.startKey ?? undefined },
    preview: previewOf(summary),
    search: searchTextOf(summary),
    beganIn: summary.beganIn ?? { workflow, version },
    events: eventsOf(summary, now),
    statusPlace: statusPlace[0] === MINUTE_MS ? statusPlace : [TOTAL, 0],
    files: summary.files,
    lostFiles: summary.lostFiles,
  };
}

/**
 * Each entry that is newer than its row, beside that row. An entry with revision 0 is being moved from the old table,
 * and is left out if its instance has been erased meanwhile.
 */
function news(json: string): SQL {
  return sql`
    select entry.value as entry, old.* from json_each(${json}) entry
    left join summaries old on old.id = entry.value ->> 'id'
    where iif(entry.value ->> 'revision' > 0, entry.value ->> 'revision' > coalesce(old.revision, 0),
      coalesce(old.revision, 0) = 0 and exists (select 1 from instances where id = entry.value ->> 'id'))`;
}

function tallying(json: string): SQL {
  const subjectIn = (holder: SQL): SQL =>
    sql`${holder} ->> 'workflow' as workflow, coalesce(${holder} ->> 'version', 0) as version`;
  const beganIn = sql`(entry -> 'beganIn')`;
  const subject = subjectIn(sql`entry`);
  const statusPlace = sql`entry ->> '$.statusPlace[0]', entry ->> '$.statusPlace[1]'`;
  return addToTallies(sql`
    with news as materialized (${news(json)})
    select ${subjectIn(sql`iif(value ->> 2 glob 'r*', ${beganIn}, entry)`)},
      value ->> 0 as span, value ->> 1 as time, value ->> 2 as name,
      case substr(value ->> 2, 1, 1)
        when 'r' then news.id is null
        when 'd' then not coalesce(timed, 0)
        else max(0, (value ->> 4) - max(value ->> 3, coalesce(failures, 0))) end as amount
    from news cross join json_each(entry, '$.events')
    union all select ${subjectIn(beganIn)}, ${statusPlace}, 'sruns', id is null from news
    union all select ${subject}, ${statusPlace}, 'sfailures', max(0, (entry ->> 'failures') - coalesce(failures, 0)) from news
    union all select ${subject}, ${statusPlace}, 's' || (entry ->> 'status'), 1 from news
    union all select workflow, coalesce(version, 0), ${statusPlace}, 's' || status, -1 from news where id is not null`);
}

function grouping(json: string): SQL {
  return sql`
    with news as materialized (${news(json)})
    insert into groups (key, workflow, version, status, "trigger", step, code, warnings, failing)
    select key, key ->> 0, key ->> 1, key ->> 2, key ->> 3, key ->> 4, key ->> 5, key ->> 6,
      sum(change) * (key ->> 2 = 'failed')
    from (select entry ->> 'grp' as key, 1 as change from news union all select grp, -1 from news)
    where key is not null group by key
    on conflict do update set failing = failing + excluded.failing where excluded.failing <> 0`;
}

function indexingTerms(json: string): SQL[] {
  const changed = sql`(${news(json)}) news cross join`;
  return [
    sql`
      delete from terms where (name, value, created, id) in (
        select term.key, term.value, created, news.id from ${changed} json_each(news.terms) term
        where term.value is not entry -> 'terms' ->> ('$."' || term.key || '"'))`,
    sql`
      insert or ignore into terms (name, value, created, id)
      select term.key, term.value, entry ->> 'created', entry ->> 'id' from ${changed} json_each(entry, '$.terms') term`,
  ];
}

/** SQLite writes an index again whenever one of its columns is set, so `grp` is set only where it differs. */
function upserting(json: string, regroups: boolean): SQL {
  const kept = ['id', 'created', 'trigger', ...(regroups ? [] : ['grp'])];
  const updates = COLUMNS.filter((name) => !kept.includes(name)).map((name) =>
    name === 'timed' || name === 'failures' ? `${name} = max(${name}, excluded.${name})` : `${name} = excluded.${name}`,
  );
  return sql`
    insert into summaries (${sql.raw(COLUMNS.map((name) => `"${name}"`).join())})
    select ${sql.raw(COLUMNS.map((name) => `entry ->> '${name}'`).join())} from (${news(json)})
    where ${regroups ? sql`id is null or grp is not entry ->> 'grp'` : sql`id is not null and grp is entry ->> 'grp'`}
    on conflict (id) do update set ${sql.raw(updates.join())}`;
}

/** `json` is a list of entries, no two of one instance. Run these in one transaction. */
export function storing(json: string): SQL[] {
  return [
    tallying(json),
    grouping(json),
    ...indexingTerms(json),
    upserting(json, false),
    upserting(json, true),
    sql`delete from instances where id in (select value ->> 'id' from json_each(${json}))`,
  ];
}

/** These add no row, so they work in a full database. The totals of finished instances stay as they are. */
export function removing(id: string): SQL[] {
  return [
    sql`
      update tallies set counts = json_set(counts, '$.s' || gone.status, coalesce(counts ->> ('s' || gone.status), 0) - 1)
      from summaries gone
      where gone.id = ${id} and gone.status not in ('completed', 'cancelled')
        and (tallies.workflow, span, time, tallies.version) = (
          select workflow, span, time, version from tallies
          where workflow = gone.workflow and span <= ${MINUTE_MS} and version = coalesce(gone.version, 0) limit 1)`,
    sql`
      update groups set failing = failing - 1
      where (workflow, key) = (select workflow, grp from summaries where id = ${id} and status = 'failed')`,
    sql`
      delete from terms where (name, value, created, id) in (
        select term.key, term.value, created, summaries.id from summaries cross join json_each(summaries.terms) term
        where summaries.id = ${id})`,
    sql`delete from summaries where id = ${id}`,
    sql`delete from instances where id = ${id}`,
    sql`delete from files where instance = ${id}`,
  ];
}
