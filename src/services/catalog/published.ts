// What starts and instances read of the catalog. With warm caches none of it reaches D1, and with cold ones it takes
// one round trip: a workflow brings the version that a start would run, and a version brings its credential sets.

import { and, desc, eq, type SQL, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import type { Definition } from '../../language/definition/schema.ts';
import { Failure } from '../../language/failure.ts';
import { parseJson } from '../../language/json/json.ts';
import { FreshCache } from '../../platform/cache.ts';
import { type Database, query } from '../../platform/database.ts';
import { type Env, perIsolate, publicOrigin } from '../../platform/env.ts';
import { readSetsAhead } from './listed-sets.ts';
import { versions, workflows } from './tables.ts';
import { readTogether } from './together.ts';

export const WORKFLOW_ID = /^[\w-]{1,64}$/;

export type VersionState = 'ready' | 'paused' | 'inactive';

export interface PublishedWorkflow {
  id: string;
  /** Differs between two workflows that had the same id. Name start keys and other lasting state after it. */
  uid: string;
  webhookHash: string;
  /** Newest first, without the deleted ones. */
  versions: { number: number; state: VersionState }[];
  /** The newest ready version. */
  ready: number | null;
  /** The newest version that is kept, or else the newest deleted one. Null when it was never published. */
  newest: number | null;
}

export interface LoadedVersion {
  uid: string;
  definition: Definition;
  origin: string;
}

const workflowCache = perIsolate(() => new FreshCache<PublishedWorkflow>());
/** Bounded by the length of the definitions' text, which parsed and compiled take several times that. */
const versionCache = perIsolate(() => new LRUCache<string, LoadedVersion>({ maxSize: 8 * 2 ** 20 }));

async function readPublished(env: Env, id: string): Promise<PublishedWorkflow | null> {
  const rows = await readTogether(env, (db) =>
    db
      .select({
        uid: workflows.uid,
        webhookHash: workflows.webhookHash,
        number: versions.number,
        state: versions.state,
      })
      .from(workflows)
      .leftJoin(versions, and(eq(versions.workflow, workflows.id), eq(versions.uid, workflows.uid)))
      .where(eq(workflows.id, id))
      .orderBy(desc(versions.number)),
  );
  const [first] = rows;
  if (!first) return null;
  const kept = rows.flatMap(({ number, state }) => (number && state && state !== 'deleted' ? [{ number, state }] : []));
  const ready = kept.find(({ state }) => state === 'ready')?.number ?? null;
  const { uid, webhookHash } = first;
  return { id, uid, webhookHash, versions: kept, ready, newest: (kept[0] ?? first).number };
}

/** Runs a write that may change what `findWorkflow` gives, so that this isolate sees it at once. */
export function changeWorkflow<Value>(
  env: Env,
  id: string,
  write: (db: Database) => PromiseLike<Value>,
): Promise<Value> {
  return workflowCache(env).changing(query(env.CATALOG, write), id);
}

/**
 * Reads a version and its credential sets into their caches. `likely` is the number that `which` is expected to give:
 * if that version is cached, its definition, which may be large and never changes, is not sent again.
 */
async function readVersion(
  env: Env,
  workflow: string,
  which: SQL | number,
  likely = 0,
): Promise<LoadedVersion | undefined> {
  const cache = versionCache(env);
  const known = cache.get(`${workflow}/${likely}`);
  const where = and(eq(versions.workflow, workflow), eq(versions.number, which));
  const definition = sql<string>`iif(${versions.number} = ${known ? likely : 0}, '', ${versions.definition})`;
  const columns = { number: versions.number, uid: versions.uid, origin: versions.origin, text: definition.as('text') };
  const [[row], keepSets] = await Promise.all([
    readTogether(env, (db) => db.select(columns).from(versions).where(where)),
    readSetsAhead(env, sql`(select ${versions.credentials} from ${versions} where ${where})`),
  ]);
  if (!row) return undefined;
  const key = `${workflow}/${row.number}`;
  let loaded = row.text ? cache.get(key) : known;
  if (!loaded) {
    const origin = publicOrigin(env) ?? row.origin;
    loaded = { uid: row.uid, definition: parseJson(row.text) as unknown as Definition, origin };
    cache.set(key, loaded, { size: row.text.length });
  }
  keepSets(loaded.definition.credentials ?? []);
  return loaded;
}

/** Null when there is no such workflow. One that was never published has no versions. */
export async function findWorkflow(env: Env, id: string): Promise<PublishedWorkflow | null> {
  if (!WORKFLOW_ID.test(id)) return null;
  return workflowCache(env).get(id, env.clock.now(), async (earlier) => {
    // As a start chooses: the newest ready version, or else the newest that is kept.
    const toRun = sql`(select number from versions where workflow = ${id} and state <> 'deleted'
      order by state = 'ready' desc, number desc limit 1)`;
    const likely = earlier?.ready ?? earlier?.newest ?? undefined;
    const [workflow] = await Promise.all([readPublished(env, id), readVersion(env, id, toRun, likely)]);
    return workflow;
  });
}

/** For an object that follows a workflow. A write may have been made in another isolate, unknown to this one's cache. */
export function findWorkflowAfresh(env: Env, id: string): Promise<PublishedWorkflow | null> {
  workflowCache(env).forget(id);
  return findWorkflow(env, id);
}

/** Deleted versions load too. The same object is given each time, so what is compiled from it can be kept. */
export async function loadVersion(env: Env, workflow: string, version: number): Promise<LoadedVersion> {
  const loaded = versionCache(env).get(`${workflow}/${version}`) ?? (await readVersion(env, workflow, version));
  // Only a catalog restored from an older backup lacks a version. Its instances wait for it, and are not lost.
  if (!loaded) throw new Failure('unavailable', `The catalog lacks version ${version} of workflow ${workflow}.`);
  return loaded;
}

/** Undefined for a version that has been deleted, or that never existed. */
export function stateOf(workflow: PublishedWorkflow | null, version: number): VersionState | undefined {
  return workflow?.versions.find(({ number }) => number === version)?.state;
}
