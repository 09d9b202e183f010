// Lists and counts of the instances that a filter matches.
import { type SQL, sql } from 'drizzle-orm';
import type { Status, Summary, Trigger } from '../../engine/views.ts';
import { fold } from '../../language/searching.ts';
import type { Paging, Position } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { conditionsOf, type InstanceFilter, START_KEY } from './filter.ts';
import { hasOldRows, OLD_ROWS } from './old-rows.ts';
import { ownedBy } from './owners.ts';
import {
  compare,
  directionOf,
  isAhead,
  LISTED,
  narrowSource,
  oldSource,
  orderedSources,
  type Search,
  type Source,
} from './sources.ts';
import { all, given, select, transact } from './statements.ts';

/** The most candidates that one page is chosen from. */
export const REACH = 5000;
const COUNTED_AT_ONCE = 50_000;

export interface InstanceRow extends Pick<Summary, 'startKey' | 'error' | 'labels'> {
  id: string;
  workflow: string;
  version: number | null;
  status: Status;
  trigger: Trigger;
  created: number;
  updated: number;
  failed: number | null;
  warnings: number;
  preview: string;
}

type StoredRow = Omit<InstanceRow, 'startKey' | 'error' | 'labels'> & {
  step: string | null;
  code: string | null;
  message: string;
  terms: string;
};
type Edge = { at: Position[0]; id: string };

/** The newest first, unless it says otherwise. `owner` leaves out the instances of a deleted workflow with that id. */
export type ListPage = Paging & Partial<Pick<Search, 'sort' | 'descending' | 'owner'>>;

export interface FoundInstances {
  rows: InstanceRow[];
  /** The `after` of the next page. There can be one although this page is short or empty. */
  next: Position | undefined;
  /** Set if the search stopped at `next` before the page was full. */
  stopped: boolean;
}

function toRow({ step, code, message, terms, ...row }: StoredRow): InstanceRow {
  const { [START_KEY]: startKey = null, ...labels } = JSON.parse(terms);
  return { ...row, startKey, labels, error: code === null ? null : { code, message, step } };
}

/** The subquery's limit keeps SQLite from looking for the rows by any index but their ids. */
function matchesIn({ table, candidates }: Source, search: Search): SQL {
  const where = all(conditionsOf(search.filter), given(search.owner, ownedBy), isAhead(search, sql.raw(search.sort)));
  return sql`
    from (select * from (select distinct id as candidate from (${candidates})) cross join ${table} on id = candidate limit -1)
    where ${where}`;
}

async function look(env: Env, sources: Source[], search: Search, limit: number): Promise<FoundInstances> {
  const direction = directionOf(search);
  const pages = sources.map(
    (source) => sql`
      select id, workflow, version, status, "trigger", created, updated, failed, step, code, message, warnings, terms, preview
      ${matchesIn(source, search)} order by ${sql.raw(search.sort)} ${direction}, id ${direction} limit ${limit + 1}`,
  );
  const answers = await transact<StoredRow & Edge>(env, [...pages, ...sources.flatMap(({ edge }) => edge ?? [])]);
  const [found, edges] = [answers.slice(0, pages.length), answers.slice(pages.length)];
  const order = (one: Position, other: Position): number => compare(one, other) * (search.descending ? -1 : 1);
  const positionOf = (row: StoredRow): Position => [row[search.sort], row.id];
  const [edge] = edges.flatMap(({ results }) => results.map(({ at, id }): Position => [at, id])).sort(order);
  const rows = found
    .flatMap(({ results }) => results)
    .filter((row) => !edge || order(positionOf(row), edge) <= 0)
    .sort((one, other) => order(positionOf(one), positionOf(other)));
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit).map(toRow), next: last ? positionOf(last) : edge, stopped: !last && !!edge };
}

/** If `q` is the whole id of an instance, that instance is the only candidate, however old it is. */
async function namedSource(env: Env, { q }: InstanceFilter, old: boolean): Promise<Source | undefined> {
  if (q === undefined || !/^[\da-f]{64}$/.test(fold(q))) return undefined;
  for (const table of old ? [OLD_ROWS, LISTED] : [LISTED]) {
    const candidates = sql`select id from ${table} where id = ${fold(q)}`;
    if ((await select(env, candidates)).length > 0) return { table, candidates };
  }
  return undefined;
}

/** Sorted by `created` or `id`, a position stays right whatever happens to the instances before it. */
export async function listInstances(env: Env, filter: InstanceFilter, page: ListPage): Promise<FoundInstances> {
  const search: Search = { sort: 'created', descending: true, ...page, filter };
  const old = await hasOldRows(env);
  const named = await namedSource(env, filter, old);
  if (named) return look(env, [named], search, page.limit);
  const lookIn = (sources: Source[], reach: number): Promise<FoundInstances> =>
    look(env, old ? [...sources, oldSource(search, reach)] : sources, search, page.limit);
  // Mostly the first candidates all match, or enough of a few more do.
  for (const reach of [page.limit + 1, Math.min(REACH, 10 * page.limit)]) {
    const near = await lookIn(orderedSources(search, reach), reach);
    if (!near.stopped) return near;
  }
  const narrow = await narrowSource(env, search, REACH);
  return lookIn(narrow ? [narrow] : orderedSources(search, REACH), REACH);
}

async function countIn(env: Env, filter: InstanceFilter, sourceFor: (search: Search) => Source): Promise<number> {
  let total = 0;
  for (let after: Position | undefined; ; ) {
    const search: Search = { filter, sort: 'created', descending: true, after };
    const source = sourceFor(search);
    const counting = sql`select count(*) as size ${matchesIn(source, search)}`;
    const [counted, edges] = await transact<Edge & { size: number }>(env, [counting, source.edge ?? []].flat());
    total += counted?.results[0]?.size ?? 0;
    const edge = edges?.results[0];
    if (!edge) return total;
    after = [edge.at, edge.id];
  }
}

/** Exact, so its cost grows with the candidates, and it is not for polling. It takes as many queries as it needs. */
export async function countInstances(env: Env, filter: InstanceFilter): Promise<number> {
  const old = await hasOldRows(env);
  const named = await namedSource(env, filter, old);
  if (named) return countIn(env, filter, () => named);
  const narrow = await narrowSource(env, { filter, sort: 'created', descending: true }, REACH);
  const total = await countIn(
    env,
    filter,
    (search) => narrow ?? (orderedSources(search, COUNTED_AT_ONCE)[0] as Source),
  );
  return old ? total + (await countIn(env, filter, (search) => oldSource(search, COUNTED_AT_ONCE))) : total;
}
