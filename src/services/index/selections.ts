// The lists that Stepwell itself needs: each workflow's latest runs, and the live instances that a deletion affects.
import { type SQL, sql } from 'drizzle-orm';
import { among, type Paging } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { hasOldRows } from './old-rows.ts';
import { groupsOf, type Owner, ownedBy } from './owners.ts';
import type { InstanceRow } from './search.ts';
import { merged } from './sources.ts';
import { all, given, select } from './statements.ts';

export type RecentRun = Pick<InstanceRow, 'id' | 'workflow' | 'status' | 'trigger' | 'created'>;

const RECENT = 10;

/** The last ten instances of each workflow, newest first. */
export async function listRecentRuns(env: Env, owners: Owner[]): Promise<RecentRun[]> {
  const json = JSON.stringify(owners.map(({ id, firstVersion, created }) => [id, firstVersion, created]));
  const owner = { id: sql`value ->> 0`, firstVersion: sql`value ->> 1`, created: sql`value ->> 2` };
  const runsIn = (table: string, ordered: SQL): SQL => sql`
    select run.id, run.workflow, run.status, run."trigger", run.created from json_each(${json})
    cross join ${sql.raw(table)} run on run.id in (select id from (${ordered} limit ${RECENT}))`;
  const since = sql`created >= iif(version is null, ${owner.created}, 0)`;
  const lists = [
    runsIn(
      'summaries',
      sql`
        select id from (select key, version from groups where ${groupsOf(owner)}) kind
        cross join (select grp, created, id from summaries indexed by summaries_by_created)
        where grp = kind.key and ${since} order by created desc`,
    ),
  ];
  if (await hasOldRows(env))
    lists.push(runsIn('instances', sql`select id from instances where ${ownedBy(owner)} order by created desc`));
  return select(
    env,
    sql`
      select id, workflow, status, "trigger", created from (
        select *, row_number() over (partition by workflow order by created desc) as place
        from (${sql.join(lists, sql` union all `)}))
      where place <= ${RECENT} order by created desc`,
  );
}

/**
 * A workflow's instances; those of some versions; some workflows' test runs that have not failed; or those that an id
 * had before its present owner, if any.
 */
export type Selection =
  | { owner: Owner }
  | { versions: { workflow: string; version: number | null }[] }
  | { testsOf: string[] }
  | { formerly: string; successor: Owner | undefined };

function selecting(selection: Selection): SQL {
  if ('owner' in selection) return ownedBy(selection.owner);
  if ('testsOf' in selection) {
    return sql`${among(sql`workflow`, selection.testsOf)} and version is null and status <> 'failed'`;
  }
  if ('formerly' in selection) {
    return all(sql`workflow = ${selection.formerly}`, selection.successor && sql`not ${ownedBy(selection.successor)}`);
  }
  const json = JSON.stringify(selection.versions);
  return sql`(workflow, version) in (select value ->> 'workflow', value ->> 'version' from json_each(${json}))`;
}

export type LiveRow = Pick<InstanceRow, 'id' | 'workflow' | 'created'>;

/** The unfinished instances in a selection. A row's position is `[created, id]`. */
export function listLive(env: Env, selection: Selection, { limit, after }: Paging): Promise<LiveRow[]> {
  const wanted = all(
    selecting(selection),
    given(after, ([created, id]) => sql`(created, id) > (${created}, ${id})`),
  );
  // Test runs are selected by when they were created, which a group does not know. So a group of them is kept, in case
  // some are selected.
  const selected = sql`coalesce((select ${selecting(selection)} from (select null as created)), 1)`;
  const live = merged(sql`status not in ('completed', 'cancelled') and ${selected}`, 'created', wanted, {
    descending: false,
  });
  return select(
    env,
    sql`
      select id, workflow, created from summaries where id in (select id from (${live} limit ${limit + 1}))
      union all select id, workflow, created from instances where finished = 0 and ${wanted}
      order by created, id limit ${limit + 1}`,
  );
}
