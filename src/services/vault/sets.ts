// Credential sets as they are stored. Sensitive values come in and go out sealed.
import { and, eq, inArray, ne, not, or, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import {
  among,
  type Database,
  includes,
  type Paging,
  type Position,
  pagedHere,
  query,
  randomId,
} from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { listedSetsCache } from '../catalog/listed-sets.ts';
import { credentialSets, versions, workflows } from '../catalog/tables.ts';

export type SetRow = typeof credentialSets.$inferSelect;
export type SetContent = Pick<SetRow, 'name' | 'description' | 'credentials'> & Partial<Pick<SetRow, 'auth'>>;

export interface SetUse {
  workflow: string;
  /** Null for the draft. */
  version: number | null;
  deleted: boolean;
}

function changeSets<Value>(env: Env, write: (db: Database) => PromiseLike<Value>): Promise<Value> {
  return listedSetsCache(env).changing(query(env.CATALOG, write));
}

function lists(column: SQLWrapper, set: SetRow): SQL | undefined {
  return or(includes(column, set.id), includes(column, set.name));
}

/** Part of each write that needs it, so that a draft saved in between can't be left without its set. */
function unused(set: SetRow): SQL | undefined {
  const kept = inArray(versions.state, ['ready', 'paused', 'inactive']);
  return and(
    not(sql`exists (select 1 from workflows where ${lists(workflows.credentials, set)})`),
    not(sql`exists (select 1 from versions where ${and(kept, lists(versions.credentials, set))})`),
  );
}

function unchanged(set: SetRow): SQL | undefined {
  return and(eq(credentialSets.id, set.id), eq(credentialSets.revision, set.revision));
}

export async function listUses(env: Env, set: SetRow): Promise<SetUse[]> {
  const [drafts, published] = await query(env.CATALOG, (db) =>
    db.batch([
      db.select({ id: workflows.id }).from(workflows).where(lists(workflows.credentials, set)),
      db
        .select({ workflow: versions.workflow, number: versions.number, state: versions.state })
        .from(versions)
        .where(lists(versions.credentials, set)),
    ]),
  );
  return [
    ...drafts.map(({ id }) => ({ workflow: id, version: null, deleted: false })),
    ...published.map(({ workflow, number, state }) => ({ workflow, version: number, deleted: state === 'deleted' })),
  ];
}

export function readSet(env: Env, id: string): Promise<SetRow | undefined> {
  return query(env.CATALOG, (db) => db.select().from(credentialSets).where(eq(credentialSets.id, id)).get());
}

/** All of them, by name. */
export function listSets(env: Env): Promise<SetRow[]> {
  return query(env.CATALOG, (db) => db.select().from(credentialSets).orderBy(credentialSets.name));
}

/** In order of name. Only the sets of the page are read whole, since a set may be large. */
export async function pageSets(env: Env, paging: Paging): Promise<SetRow[]> {
  const { name, id } = credentialSets;
  const order = { by: (set: Pick<SetRow, 'name' | 'id'>): Position => [set.name, set.id] };
  const names = await query(env.CATALOG, (db) => db.select({ name, id }).from(credentialSets));
  const ids = pagedHere(names, order, paging).map((set) => set.id);
  const sets = await query(env.CATALOG, (db) => db.select().from(credentialSets).where(among(id, ids)));
  return pagedHere<SetRow>(sets, order, paging);
}

/** Undefined when the name is taken. */
export function createSet(env: Env, content: SetContent, id = randomId('cs_')): Promise<SetRow | undefined> {
  const now = env.clock.now();
  const row = { ...content, id, revision: 1, created: now, updated: now };
  return changeSets(env, (db) => db.insert(credentialSets).values(row).onConflictDoNothing().returning().get());
}

export async function nameIsTaken(env: Env, name: string, except: string): Promise<boolean> {
  const where = and(eq(credentialSets.name, name), ne(credentialSets.id, except));
  return (await query(env.CATALOG, (db) => db.$count(credentialSets, where))) > 0;
}

/** Undefined when the set has changed since it was read, or is renamed while in use or to a name that is taken. */
export function updateSet(env: Env, set: SetRow, content: SetContent): Promise<SetRow | undefined> {
  const free = sql`not exists (select 1 from credential_sets other where other.name = ${content.name})`;
  const where = and(unchanged(set), content.name === set.name ? undefined : and(free, unused(set)));
  const columns = { ...content, revision: set.revision + 1, updated: env.clock.now() };
  return changeSets(env, (db) => db.update(credentialSets).set(columns).where(where).returning().get());
}

/** False when the set has changed since it was read, or is in use. */
export async function deleteSet(env: Env, set: SetRow): Promise<boolean> {
  const { meta } = await changeSets(env, (db) => db.delete(credentialSets).where(and(unchanged(set), unused(set))));
  return meta.changes > 0;
}
