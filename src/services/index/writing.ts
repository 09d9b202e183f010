// Writes to the index. Summaries from all the objects of an isolate go to D1 together.

import { sql } from 'drizzle-orm';
import type { Summary } from '../../engine/views.ts';
import { Failure } from '../../language/failure.ts';
import { MINUTE_MS } from '../../language/time/periods.ts';
import { wait } from '../../platform/clock.ts';
import { type Env, perIsolate } from '../../platform/env.ts';
import { divide, entryOf, type IndexEntry } from './entries.ts';
import { select, transact } from './statements.ts';
import { removing, storing } from './storing.ts';
import { foldTallies } from './tallies.ts';

const GATHER_MS = 200;
const LOOK_MS = 25;
const LONGEST_EXTRA_MS = 400;
const PATIENCE_MS = 15_000;
const TIDY_MS = 5 * MINUTE_MS;

/** The summaries that are written at one time. Each map is by instance. */
interface Bundle {
  summaries: Map<string, Summary>;
  due: number;
  state: 'gathering' | 'writing' | 'over';
  errors: Map<string, unknown>;
}

const gatheringIn = perIsolate((): { bundle: Bundle | null; writeMs: number } => ({ bundle: null, writeMs: 0 }));

const tidied = perIsolate(() => ({ at: Number.NEGATIVE_INFINITY }));

/** The engine knows every other secret and key, and has left them out. */
function withoutAdminKey(env: Env, summary: Summary): Summary {
  const isShowable = (field: [string, string]): boolean => !field.some((text) => text.includes(env.ADMIN_KEY.trim()));
  const labels = Object.fromEntries(Object.entries(summary.labels).filter(isShowable));
  return { ...summary, labels, fields: summary.fields.filter(isShowable) };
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

function join(env: Env, summary: Summary): Bundle {
  const gathering = gatheringIn(env);
  gathering.bundle ??= {
    summaries: new Map(),
    due: env.clock.now() + GATHER_MS,
    state: 'gathering',
    errors: new Map(),
  };
  const { summaries } = gathering.bundle;
  if (summary.revision > (summaries.get(summary.id)?.revision ?? -1)) summaries.set(summary.id, summary);
  return gathering.bundle;
}

/** A failure is noted for these entries only, so one that D1 refuses for its size holds up no other. */
async function write(env: Env, bundle: Bundle, entries: IndexEntry[]): Promise<void> {
  try {
    await transact(env, storing(entries));
    await tidy(env);
  } catch (error) {
    for (const { id } of entries) bundle.errors.set(id, error);
  }
}

/** The entries are all made here, in one loop, which is quicker than making each between two pieces of other work. */
async function send(env: Env, bundle: Bundle): Promise<void> {
  const gathering = gatheringIn(env);
  gathering.bundle = null;
  bundle.state = 'writing';
  const began = env.clock.now();
  const entries = [...bundle.summaries.values()].map((summary) => entryOf(summary, began));
  await Promise.all(divide(entries).map((list) => write(env, bundle, list)));
  if (bundle.errors.size === 0) gathering.writeMs = env.clock.now() - began;
  bundle.state = 'over';
}

/**
 * Resolves once the summary is written. An object can be reset at any time, taking its timers and queries with it,
 * so no caller relies on another: whoever wakes first writes for all, and each looks at the outcome on its own timer.
 * They share no promise, because workerd resets an object whose last work is resumed by another object's.
 */
export async function indexInstance(env: Env, summary: Summary): Promise<void> {
  const bundle = join(env, withoutAdminKey(env, summary));
  // Each look at the outcome costs a timer. So all but the first caller wait until the write is likely to be over,
  // judging by how long the last one took.
  const extraMs = bundle.summaries.size > 1 ? Math.min(1.5 * gatheringIn(env).writeMs + LOOK_MS, LONGEST_EXTRA_MS) : 0;
  await wait(env.clock, Math.max(0, Math.min(GATHER_MS, bundle.due - env.clock.now())) + extraMs);
  if (bundle.state === 'gathering') void send(env, bundle);
  for (let waited = 0; bundle.state !== 'over'; ) {
    if (waited > PATIENCE_MS) throw new Failure('unavailable', 'The index did not answer in time.');
    const pause = LOOK_MS + waited / 4;
    await wait(env.clock, pause);
    waited += pause;
  }
  if (bundle.errors.has(summary.id)) throw bundle.errors.get(summary.id);
}

/** Whether this very revision has been written, and so counted. */
export async function hasInstance(env: Env, id: string, revision: number): Promise<boolean> {
  return (await select(env, sql`select 1 from summaries where id = ${id} and revision = ${revision}`)).length > 0;
}

export async function unindexInstance(env: Env, id: string): Promise<void> {
  gatheringIn(env).bundle?.summaries.delete(id);
  await transact(env, removing(id));
}

/** Whether a write failed because the database has reached its limit. D1 and SQLite word that differently. */
export function isFull(error: unknown): boolean {
  return /exceeded maximum db size|SQLITE_FULL|database or disk is full/i.test(String((error as Error).cause));
}
