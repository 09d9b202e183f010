// The statements that store and remove an instance's entry. What is added to a count is the difference between an entry
// and the row that it replaces, in the same transaction, so a write that is repeated adds nothing.

import { type SQL, sql } from 'drizzle-orm';
import { MINUTE_MS } from '../../language/time/periods.ts';
import { among } from '../../platform/database.ts';
import { COLUMNS, FOR_TALLIES, type IndexEntry } from './entries.ts';
import { addToTallies } from './tallies.ts';

/**
 * The entries as a table, with a column `new_<name>` for their id, their revision and each of `names`. Most of a write's
 * time goes on sending and parsing this JSON, so each statement asks only for what it reads.
 */
function tableOf(entries: IndexEntry[], names: readonly (keyof IndexEntry)[]): SQL {
  const all = [...new Set(['id', 'revision', ...names] as const)];
  const rows = JSON.stringify(entries.map((entry) => all.map((name) => entry[name])));
  return sql`(select ${sql.raw(all.map((name, at) => `value ->> ${at} as new_${name}`).join())} from json_each(${rows}))`;
}

/**
 * Each entry that is newer than its row, beside that row. An entry with revision 0 is being moved from the old table,
 * and is left out if its instance has been erased meanwhile.
 */
function news(entries: IndexEntry[], names: readonly (keyof IndexEntry)[]): SQL {
  return sql`
    select * from ${tableOf(entries, names)} left join summaries on id = new_id
    where iif(new_revision > 0, new_revision > coalesce(revision, 0),
      coalesce(revision, 0) = 0 and exists (select 1 from instances where instances.id = new_id))`;
}

function tallying(entries: IndexEntry[]): SQL {
  const [subject, first] = [
    sql`new_workflow, coalesce(new_version, 0)`,
    sql`new_first_workflow, coalesce(new_first_version, 0)`,
  ];
  const statusPlace = sql`new_status_span, new_status_time`;
  return addToTallies(sql`
    with news as materialized (${news(entries, ['workflow', 'version', 'status', 'failures', ...FOR_TALLIES])})
    select iif(value ->> 2 glob 'r*', new_first_workflow, new_workflow) as workflow,
      coalesce(iif(value ->> 2 glob 'r*', new_first_version, new_version), 0) as version,
      value ->> 0 as span, value ->> 1 as time, value ->> 2 as name,
      case substr(value ->> 2, 1, 1)
        when 'r' then news.id is null
        when 'd' then not coalesce(timed, 0)
        else max(0, (value ->> 4) - max(value ->> 3, coalesce(failures, 0))) end as amount
    from news cross join json_each(new_events)
    union all select ${first}, ${statusPlace}, 'sruns', 1 from news where id is null
    union all select ${subject}, ${statusPlace}, 'sfailures', new_failures - coalesce(failures, 0) from news
      where new_failures > coalesce(failures, 0)
    union all select ${subject}, ${statusPlace}, 's' || new_status, 1 from news
    union all select workflow, coalesce(version, 0), ${statusPlace}, 's' || status, -1 from news where id is not null`);
}

function grouping(entries: IndexEntry[]): SQL {
  return sql`
    with news as materialized (${news(entries, ['grp'])})
    insert into groups (key, workflow, version, status, "trigger", step, code, warnings, failing)
    select key, key ->> 0, key ->> 1, key ->> 2, key ->> 3, key ->> 4, key ->> 5, key ->> 6,
      sum(change) * (key ->> 2 = 'failed')
    from (select new_grp as key, 1 as change from news union all select grp, -1 from news)
    where key is not null group by key
    on conflict do update set failing = failing + excluded.failing where excluded.failing <> 0`;
}

function droppingTerms(entries: IndexEntry[]): SQL {
  return sql`
    delete from terms where (name, value, created, id) in (
      select term.key, term.value, created, news.id from (${news(entries, ['terms'])}) news
      cross join json_each(news.terms) term
      where term.value is not new_terms ->> ('$."' || term.key || '"'))`;
}

function addingTerms(entries: IndexEntry[]): SQL {
  return sql`
    insert or ignore into terms (name, value, created, id)
    select term.key, term.value, new_created, new_id from (${news(entries, ['terms', 'created'])})
    cross join json_each(new_terms) term`;
}

/** SQLite writes an index again whenever one of its columns is set, so `grp` is set only where it differs. */
function upserting(entries: IndexEntry[], regroups: boolean): SQL {
  const kept = ['id', 'created', 'trigger', ...(regroups ? [] : ['grp'])];
  const updates = COLUMNS.filter((name) => !kept.includes(name)).map((name) =>
    name === 'timed' || name === 'failures' ? `${name} = max(${name}, excluded.${name})` : `${name} = excluded.${name}`,
  );
  return sql`
    insert into summaries (${sql.raw(COLUMNS.map((name) => `"${name}"`).join())})
    select ${sql.raw(COLUMNS.map((name) => `new_${name}`).join())} from (${news(entries, COLUMNS)})
    where ${regroups ? sql`id is null or grp is not new_grp` : sql`id is not null and grp is new_grp`}
    on conflict (id) do update set ${sql.raw(updates.join())}`;
}

function droppingOldRows(entries: IndexEntry[]): SQL {
  return sql`delete from instances where ${among(
    sql`id`,
    entries.map(({ id }) => id),
  )}`;
}

/** The entries that have just become their instance's row, beside that row. */
function winners(entries: IndexEntry[]): SQL {
  return sql`${tableOf(entries, ['files'])} cross join summaries on summaries.id = new_id and revision = new_revision`;
}

/** Only files that are new or have grown are written. */
function addingFiles(entries: IndexEntry[]): SQL {
  return sql`
    insert into files (id, name, size, created, instance, workflow)
    select file.value ->> 'id', file.value ->> 'name', file.value ->> 'size',
      round(unixepoch(file.value ->> 'created', 'subsec') * 1000), summaries.id, summaries.workflow
    from ${winners(entries)} cross join json_each(new_files) file where true
    on conflict (id) do update set size = excluded.size where excluded.size <> files.size`;
}

/** A summary that was on its way while a file was deleted has listed that file again. */
function droppingLostFiles(entries: IndexEntry[]): SQL {
  return sql`
    delete from files where id in (
      select files.id from ${winners(entries)} cross join files on files.instance = summaries.id
      except select file.value ->> 'id' from ${tableOf(entries, ['files'])} cross join json_each(new_files) file)`;
}

/** For one of the lists that `divide` gives, with no two entries of one instance. Run these in one transaction. */
export function storing(entries: IndexEntry[]): SQL[] {
  const forThose = (statement: (entries: IndexEntry[]) => SQL, needsIt: (entry: IndexEntry) => boolean): SQL[] =>
    entries.some(needsIt) ? [statement(entries.filter(needsIt))] : [];
  return [
    tallying(entries),
    grouping(entries),
    droppingTerms(entries),
    ...forThose(addingTerms, ({ terms }) => Object.keys(terms).length > 0),
    upserting(entries, false),
    upserting(entries, true),
    droppingOldRows(entries),
    ...forThose(addingFiles, ({ files }) => files.length > 0),
    ...forThose(droppingLostFiles, ({ lostFiles }) => lostFiles),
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
