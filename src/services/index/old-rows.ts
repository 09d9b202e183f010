// The rows that release 0.1.0 wrote are moved to `summaries` a slice at a time. Until then, lists read both tables.
import { sql } from 'drizzle-orm';
import type { Summary } from '../../engine/views.ts';
import { choreNamed, type Sliced } from '../../platform/chores.ts';
import { type Env, perIsolate } from '../../platform/env.ts';
import { divide, entryOf, type IndexEntry } from './entries.ts';
import { START_KEY } from './filter.ts';
import { select, transact } from './statements.ts';
import { storing } from './storing.ts';
import { foldLines } from './text.ts';

const MOVED_AT_ONCE = 500;
/** Leaves D1's one thread to everyone else for most of the time. */
const PAUSE_MS = 100;
const REMIND_MS = 60_000;

/** The old table, with the columns of the new. It has no payload, and does not know at which step an instance failed. */
export const OLD_ROWS = sql.raw(`(
  select id, workflow, version, status, "trigger", created, updated, iif(error is null, null, updated) as failed,
    null as step, error ->> 'code' as code, error ->> 'message' as message, warnings,
    json_object('${START_KEY}', start_key) as terms, '' as preview, search
  from instances)`);

type OldRow = Pick<Summary, 'id' | 'workflow' | 'version' | 'status' | 'trigger' | 'created' | 'updated'> & {
  finished: number;
  start_key: string | null;
  error: string | null;
  warnings: number;
  search: string;
};

function entryOfOld(row: OldRow, now: number): IndexEntry {
  const times = row.error ? [row.updated] : [];
  const summary: Summary = {
    ...row,
    revision: 0,
    finished: row.finished ? row.updated : null,
    startKey: row.start_key,
    error: row.error ? JSON.parse(row.error) : null,
    failures: { count: times.length, times },
    warnings: Array(row.warnings).fill(''),
    labels: {},
    fields: [],
    files: [],
  };
  return { ...entryOf(summary, now), search: foldLines(row.search.split('\n')) };
}

/** One slice of the chore. Null once no row is left. */
export async function moveOldRows(env: Env): Promise<Sliced<null>> {
  const rows = await select<OldRow>(env, sql`select * from instances limit ${MOVED_AT_ONCE}`);
  const [entries = []] = divide(rows.map((row) => entryOfOld(row, env.clock.now())));
  if (entries.length > 0) await transact(env, storing(entries));
  return entries.length === rows.length && rows.length < MOVED_AT_ONCE ? null : { progress: null, pauseMs: PAUSE_MS };
}

const reminded = perIsolate(() => ({ at: Number.NEGATIVE_INFINITY }));

/** Every read asks this first. It moves a small table there and then, and sets the chore going for a large one. */
export async function hasOldRows(env: Env): Promise<boolean> {
  if ((await select(env, sql`select 1 from instances limit 1`)).length === 0) return false;
  if (env.clock.now() - reminded(env).at < REMIND_MS) return true;
  reminded(env).at = env.clock.now();
  try {
    if (!(await moveOldRows(env))) return false;
    await choreNamed<'oldRows', null>(env, 'old index rows').begin('oldRows', null, 0);
  } catch (error) {
    console.warn('The old rows of the index could not be moved. They are still listed.', error);
  }
  return true;
}
