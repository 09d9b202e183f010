// Writes to the index. Summaries from all the objects of an isolate go to D1 together.

import { type SQL, sql } from 'drizzle-orm';
import type { Summary } from '../../engine/views.ts';
import { Failure } from '../../language/failure.ts';
import { MINUTE_MS } from '../../language/time/periods.ts';
import { wait } from '../../platform/clock.ts';
import { type Env, perIsolate } from '../../platform/env.ts';
import { entryOf, removing, storing } from './entries.ts';
import { select, transact } from './statements.ts';
import { foldTallies } from './tallies.ts';

const GATHER_MS = 200;
const LOOK_MS = 25;
const LONGEST_EXTRA_MS = 400;
const PATIENCE_MS = 15_000;
/** In characters of JSON. D1 takes 2 MB in one parameter. */
const BUNDLE_SIZE = 300_000;
const TIDY_MS = 5 * MINUTE_MS;

/** The summaries that are written in one transaction. */
interface Bundle {
  entries: Map<string, { revision: number; json: string }>;
  size: number;
  due: number;
  hasFiles: boolean;
  lostFiles: boolean;
  state: 'gathering' | 'writing' | 'written' | Error;
}

const gatheringIn = perIsolate((): { bundle: Bundle | null; writeMs: number } => ({ bundle: null, writeMs: 0 }));

const tidied = perIsolate(() => ({ at: Number.NEGATIVE_INFINITY }));

/** The engine knows every other secret and key, and has left them out. */
function withoutAdminKey(env: Env, summary: Summary): Summary {
  const isShowable = (field: [string, string]): boolean => !field.some((text) => text.includes(env.ADMIN_KEY.trim()));
  const labels = Object.fromEntries(Object.entries(summary.labels).filter(isShowable));
  return { ...summary, labels, fields: summary.fields.filter(isShowable) };
}

/** Only the summary that won has its files written, and only those that are new or have grown. */
function upsertFiles(json: string): SQL {
  return sql`
    insert into files (id, name, size, created, instance, workflow)
    select file.value ->> 'id', file.value ->> 'name', file.value ->> 'size',
      round(unixepoch(file.value ->> 'created', 'subsec') * 1000), summaries.id, summaries.workflow
    from json_each(${json}) summary
    cross join summaries on summaries.id = summary.value ->> 'id' and summaries.revision = summary.value ->> 'revision'
    cross join json_each(summary.value, '$.files') file where true
    on conflict (id) do update set size = excluded.size where excluded.size <> files.size`;
}

/** A summary that was on its way while a file was deleted has listed that file again. */
function deleteLostFiles(json: string): SQL {
  return sql`
    delete from files where id in (
      select files.id from json_each(${json}) summary
      cross join summaries on summaries.id = summary.value ->> 'id' and summaries.revision = summary.value ->> 'revision'
      cross join files on files.instance = summaries.id
      where summary.value ->> 'lostFiles'
      except select file.value ->> 'id' from json_each(${json}) summary cross join json_each(summary.value, '$.files') file)`;
}

/** Folds old tallies, and forgets the groups that have emptied. It can wait, so its failure fails no write. */
async function tidy(env: Env): Promise<void> {
  if (env.clock.now() - tidied(env).at < TIDY_MS) return;
  tidied(env).at = env.clock.now();
  try {
    await transact(env, [sql`delete from groups where not exists (select 1 from summaries where grp = key)`]);
    if (await foldTallies(env)) tidied(env).at -= TIDY_MS;
  } catch (error) {
    console.warn('The index could not be tidied.', error);
  }
}

async function write(env: Env, bundle: Bundle): Promise<void> {
  const json = `[${[...bundle.entries.values()].map((entry) => entry.json).join()}]`;
  const statements = storing(json);
  if (bundle.hasFiles) statements.push(upsertFiles(json));
  if (bundle.lostFiles) statements.push(deleteLostFiles(json));
  await transact(env, statements);
  await tidy(env);
}

function join(env: Env, summary: Summary): Bundle {
  const json = JSON.stringify(entryOf(withoutAdminKey(env, summary), env.clock.now()));
  const gathering = gatheringIn(env);
  if (!gathering.bundle || gathering.bundle.size + json.length > BUNDLE_SIZE) {
    gathering.bundle = {
      entries: new Map(),
      size: 0,
      due: env.clock.now() + GATHER_MS,
      hasFiles: false,
      lostFiles: false,
      state: 'gathering',
    };
  }
  const { bundle } = gathering;
  const { id, revision } = summary;
  if (revision > (bundle.entries.get(id)?.revision ?? -1)) bundle.entries.set(id, { revision, json });
  bundle.size += json.length;
  bundle.hasFiles ||= summary.files.length > 0;
  bundle.lostFiles ||= summary.lostFiles === true;
  return bundle;
}

async function send(env: Env, bundle: Bundle): Promise<void> {
  const gathering = gatheringIn(env);
  if (gathering.bundle === bundle) gathering.bundle = null;
  bundle.state = 'writing';
  try {
    const began = env.clock.now();
    await write(env, bundle);
    gathering.writeMs = env.clock.now() - began;
    bundle.state = 'written';
  } catch (error) {
    bundle.state = error as Error;
  }
}

/**
 * Resolves once the summary is written. An object can be reset at any time, taking its timers and queries with it,
 * so no caller relies on another: whoever wakes first writes for all, and each looks at the outcome on its own timer.
 * They share no promise, because workerd resets an object whose last work is resumed by another object's.
 */
export async function indexInstance(env: Env, summary: Summary): Promise<void> {
  const bundle = join(env, summary);
  // Each look at the outcome costs a timer. So all but the first caller wait until the write is likely to be over,
  // judging by how long the last one took.
  const extraMs = bundle.entries.size > 1 ? Math.min(1.5 * gatheringIn(env).writeMs + LOOK_MS, LONGEST_EXTRA_MS) : 0;
  await wait(env.clock, Math.max(0, Math.min(GATHER_MS, bundle.due - env.clock.now())) + extraMs);
  if (bundle.state === 'gathering') void send(env, bundle);
  for (let waited = 0; bundle.state !== 'written'; ) {
    if (bundle.state instanceof Error) throw bundle.state;
    if (waited > PATIENCE_MS) throw new Failure('unavailable', 'The index did not answer in time.');
    const pause = LOOK_MS + waited / 4;
    await wait(env.clock, pause);
    waited += pause;
  }
}

/** Whether this very revision has been written, and so counted. */
export async function hasInstance(env: Env, id: string, revision: number): Promise<boolean> {
  return (await select(env, sql`select 1 from summaries where id = ${id} and revision = ${revision}`)).length > 0;
}

export async function unindexInstance(env: Env, id: string): Promise<void> {
  gatheringIn(env).bundle?.entries.delete(id);
  await transact(env, removing(id));
}

/** Whether a write failed because the database has reached its limit. D1 and SQLite word that differently. */
export function isFull(error: unknown): boolean {
  return /exceeded maximum db size|SQLITE_FULL|database or disk is full/i.test(String((error as Error).cause));
}
