// D1 may be a continent away, so what a start waits for is the number of round trips and not the number of queries.
import type { BatchItem, BatchResponse } from 'drizzle-orm/batch';
import { type Database, query } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';

type Select = BatchItem<'sqlite'>;

interface Trip {
  selects: ((db: Database) => Select)[];
  results: Promise<unknown[]>;
}

/** By `Env` and not by isolate: each request has its own, and one request can't wait for another's I/O. */
const boarding = new WeakMap<Env, Trip>();

function newTrip(env: Env): Trip {
  const selects: Trip['selects'] = [];
  const results = Promise.resolve().then(() => {
    boarding.delete(env);
    return query(env.CATALOG, (db) => db.batch(selects.map((select) => select(db)) as [Select]));
  });
  const trip = { selects, results };
  boarding.set(env, trip);
  return trip;
}

/**
 * Reads from the catalog. Reads that are begun with no `await` between them share a round trip, and see the database
 * at one moment. D1's `batch` names its columns, so no two of one select may have the same name.
 */
export async function readTogether<Query extends Select>(
  env: Env,
  select: (db: Database) => Query,
): Promise<BatchResponse<[Query]>[0]> {
  const { selects, results } = boarding.get(env) ?? newTrip(env);
  const place = selects.push(select) - 1;
  return (await results)[place] as BatchResponse<[Query]>[0];
}
