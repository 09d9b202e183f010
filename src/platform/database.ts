import { randomBytes } from 'node:crypto';
import { and, asc, desc, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import { type DrizzleD1Database, drizzle } from 'drizzle-orm/d1';
import type { SQLiteSelect } from 'drizzle-orm/sqlite-core';
import { Failure } from '../language/failure.ts';
import { compareNames } from '../language/searching.ts';

export type Database = DrizzleD1Database;

/** Runs queries, and only queries: whatever `work` throws counts as the database's failure. */
export async function query<Value>(binding: D1Database, work: (db: Database) => PromiseLike<Value>): Promise<Value> {
  try {
    return await work(drizzle(binding));
  } catch (error) {
    // Drizzle's own error quotes the query's parameters, which must not reach a log.
    const cause = (error as Error).cause ?? error;
    throw new Failure('unavailable', 'The database is busy or out of reach. Try again shortly.', undefined, { cause });
  }
}

export function randomId(prefix: string, bytes = 10): string {
  return `${prefix}${randomBytes(bytes).toString('hex')}`;
}

/** The sort value and id of the last row of the page before. */
export type Position = [string | number, string];

export interface Paging {
  /** One more row than this is read, to show whether there is another page. */
  limit: number;
  after?: Position | undefined;
}

export interface Listing {
  /** The sort value and the id, which together are a row's `Position`. */
  by: [SQLWrapper, SQLWrapper];
  descending?: boolean;
  where?: SQL | undefined;
}

/** One page of `select`. Rows added or removed between pages never make another row repeat or go missing. */
export function paged<Select extends SQLiteSelect>(
  select: { $dynamic(): Select },
  { by, descending = false, where }: Listing,
  { limit, after }: Paging,
): Select {
  const further = after && sql`(${by[0]}, ${by[1]}) ${sql.raw(descending ? '<' : '>')} (${after[0]}, ${after[1]})`;
  return select
    .$dynamic()
    .where(and(where, further))
    .orderBy(...by.map(descending ? desc : asc))
    .limit(limit + 1);
}

function comparePositions([value, id]: Position, [otherValue, otherId]: Position): number {
  const isNumeric = typeof value === 'number' && typeof otherValue === 'number';
  const byValue = isNumeric ? value - otherValue : compareNames(String(value), String(otherValue));
  return byValue || Number(id > otherId) - Number(id < otherId);
}

/** As `paged`, for rows that have all been read, since SQLite can't put names in the order that people expect. */
export function pagedHere<Row>(
  rows: Row[],
  { by, descending = false }: { by(row: Row): Position; descending?: boolean },
  { limit, after }: Paging,
): Row[] {
  const compare = (one: Position, other: Position): number => comparePositions(one, other) * (descending ? -1 : 1);
  return rows
    .filter((row) => !after || compare(by(row), after) > 0)
    .sort((one, other) => compare(by(one), by(other)))
    .slice(0, limit + 1);
}

/** Whether a column that holds a JSON array has this item. */
export function includes(column: SQLWrapper, item: string): SQL {
  return sql`exists (select 1 from json_each(${column}) where value = ${item})`;
}

/** A list as one parameter, since D1 takes 100 at most. */
export function among(column: SQLWrapper, items: (string | number)[]): SQL {
  return sql`${column} in (select value from json_each(${JSON.stringify(items)}))`;
}
