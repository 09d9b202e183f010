// The audit log: who did what, and when. An entry is written before its change is made, and taken out again if the
// change is refused. So a crash can leave an entry for a change that was not made, but never a change with no entry.
import { and, desc, eq, gte, lt, lte, or, type SQL, sql } from 'drizzle-orm';
import { fold } from '../../language/searching.ts';
import { among, query } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { audit } from './tables.ts';

export type AuditRow = typeof audit.$inferSelect;
export type NewEntry = Pick<AuditRow, 'actor' | 'action' | 'target' | 'details'>;

export interface AuditFilter {
  /** An API key's id or name. */
  actor?: string | undefined;
  /** A whole action, or its part before the dot. */
  action?: string | undefined;
  target?: string | undefined;
  from?: number | undefined;
  to?: number | undefined;
}

/** Gives the entry's id. */
export async function addEntry(env: Env, entry: NewEntry): Promise<number> {
  const row = { ...entry, time: env.clock.now() };
  return (await query(env.CATALOG, (db) => db.insert(audit).values(row))).meta.last_row_id;
}

export async function amendEntry(env: Env, id: number, facts: Pick<AuditRow, 'target' | 'details'>): Promise<void> {
  await query(env.CATALOG, (db) => db.update(audit).set(facts).where(eq(audit.id, id)));
}

export async function removeEntry(env: Env, id: number): Promise<void> {
  await query(env.CATALOG, (db) => db.delete(audit).where(eq(audit.id, id)));
}

const actorName = sql<string>`${audit.actor} ->> 'name'`;

/**
 * Newest first. One more row than `limit` is read, to show whether there is another page. An `actor` that finds nothing
 * as it is written is tried without letter case, accents or spare spaces. That comes second, as it reads the whole log.
 */
export async function listEntries(env: Env, filter: AuditFilter, limit: number, before?: number): Promise<AuditRow[]> {
  const { actor } = filter;
  const read = (byActor?: SQL): Promise<AuditRow[]> => readEntries(env, filter, byActor, limit, before);
  if (!actor) return read();
  const exact = await read(sql`${actor} in (${audit.actor} ->> 'id', ${actorName})`);
  if (exact.length > 0) return exact;
  const rows = await query(env.CATALOG, (db) => db.selectDistinct({ name: actorName }).from(audit));
  const names = rows.map(({ name }) => name);
  const alike = names.includes(actor) ? [] : names.filter((name) => fold(name) === fold(actor));
  return alike.length > 0 ? read(among(actorName, alike)) : [];
}

function readEntries(
  env: Env,
  { action, target, from, to }: AuditFilter,
  byActor: SQL | undefined,
  limit: number,
  before?: number,
): Promise<AuditRow[]> {
  const where = and(
    before === undefined ? undefined : lt(audit.id, before),
    byActor,
    action ? or(eq(audit.action, action), sql`instr(${audit.action}, ${`${action}.`}) = 1`) : undefined,
    target ? eq(audit.target, target) : undefined,
    from === undefined ? undefined : gte(audit.time, from),
    to === undefined ? undefined : lte(audit.time, to),
  );
  return query(env.CATALOG, (db) =>
    db
      .select()
      .from(audit)
      .where(where)
      .orderBy(desc(audit.id))
      .limit(limit + 1),
  );
}
