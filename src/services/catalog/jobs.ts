// The list of jobs. Each job writes its own row, and learns from it that it is to stop.
import { and, eq, inArray, sql } from 'drizzle-orm';
import { mapLeaves, stringifyJson } from '../../language/json/json.ts';
import { type Listing, type Paging, paged, query } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { hashOf } from './api-keys.ts';
import { type JobTask, jobs } from './tables.ts';

export type JobRow = typeof jobs.$inferSelect;
export type NewJob = Pick<JobRow, 'id' | 'created' | 'author' | 'task' | 'counts'>;

/** The filters that take any text, which may be the very name or address that an erasure is to remove. */
const FREE_TEXTS = ['q', 'key', 'label'];

/** A task as the list of jobs keeps it. */
export function listedTask({ id, task }: Pick<NewJob, 'id' | 'task'>): JobTask {
  if (task.action !== 'erase') return task;
  const filter = Object.entries(task.filter).map(([name, value]) => [
    name,
    FREE_TEXTS.includes(name) ? mapLeaves(value ?? null, () => '(not kept)') : value,
  ]);
  return { ...task, filter: Object.fromEntries(filter), digest: hashOf(stringifyJson([id, task.filter])) };
}

export function readJob(env: Env, id: string): Promise<JobRow | undefined> {
  return query(env.CATALOG, (db) => db.select().from(jobs).where(eq(jobs.id, id)).get());
}

/** Newest first. */
export function listJobs(env: Env, paging: Paging): Promise<JobRow[]> {
  const listing: Listing = { by: [jobs.created, jobs.id], descending: true };
  return query(env.CATALOG, (db) => paged(db.select().from(jobs), listing, paging));
}

/** False if it is listed already. */
export async function addJob(env: Env, job: NewJob): Promise<boolean> {
  const { id, created, author, counts } = job;
  const row = { id, created, author, task: listedTask(job), counts, updated: created, status: 'running' as const };
  return (await query(env.CATALOG, (db) => db.insert(jobs).values(row).onConflictDoNothing())).meta.changes > 0;
}

/** Stores the counts, and says whether the job is to go on. One that has ended keeps the counts that it ended with. */
export async function reportProgress(env: Env, job: NewJob, isComplete: boolean): Promise<boolean> {
  const { id, created, author, counts } = job;
  const next = isComplete ? 'completed' : 'running';
  const changes = { counts, updated: env.clock.now() };
  const status = isComplete ? next : sql`iif(${jobs.status} = 'stopping', 'stopped', 'running')`;
  const row = await query(env.CATALOG, (db) =>
    db
      .insert(jobs)
      .values({ id, created, author, task: listedTask(job), ...changes, status: next })
      .onConflictDoUpdate({
        target: jobs.id,
        set: { ...changes, status },
        setWhere: inArray(jobs.status, ['running', 'stopping']),
      })
      .returning({ status: jobs.status })
      .get(),
  );
  return row?.status === 'running';
}

export async function askToStop(env: Env, id: string): Promise<void> {
  const running = and(eq(jobs.id, id), eq(jobs.status, 'running'));
  await query(env.CATALOG, (db) => db.update(jobs).set({ status: 'stopping' }).where(running));
}

export async function forgetJob(env: Env, id: string): Promise<void> {
  await query(env.CATALOG, (db) => db.delete(jobs).where(eq(jobs.id, id)));
}
