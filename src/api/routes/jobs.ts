import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Failure, invalidRequest, notFound } from '../../language/failure.ts';
import { type JsonObject, parseJson, stringifyJson } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import { wait } from '../../platform/clock.ts';
import { randomId } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { authorOf, type Grant, hashOf } from '../../services/catalog/api-keys.ts';
import { askToStop, type JobRow, listedTask, listJobs, readJob } from '../../services/catalog/jobs.ts';
import { JOB_ACTIONS, type JobTask } from '../../services/catalog/tables.ts';
import { listVersions } from '../../services/catalog/versions.ts';
import { index, instanceFilter, type Owner } from '../../services/index/index.ts';
import { INDEX_LAG_MS } from '../../services/instances/live.ts';
import { beginJob, type Job, newJob } from '../../services/jobs/jobs.ts';
import { requireRole } from '../http/auth.ts';
import { idempotencyKeyOf } from '../http/calls.ts';
import { pageOf, pageQuery, pagingOf, toPage } from '../http/paging.ts';
import { REPLAYED, type Route, route, WithHeaders } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { ONCE } from './instances.ts';

/** Gentle enough for a service that has only just come back. */
const PER_SECOND = 50;
const STOP_LOOKS = 15;
const STOP_LOOK_MS = 200;

const jobBody = z.strictObject({
  action: z.enum(JOB_ACTIONS),
  filter: instanceFilter.describe('The filters of `GET /instances`. It must have at least one.'),
  version: z.int().positive().optional().describe('For `migrate`, and for a `retry` that migrates first.'),
  perSecond: z.int().min(1).max(1000).default(PER_SECOND).describe('How many instances it acts on each second.'),
  dryRun: z.boolean().default(false).describe('Only count the instances, and answer 200 `{matched}`.'),
});

function show({ id, status, task, counts, author, created, updated }: JobRow): shapes.JobView {
  const { digest: _, ...shown } = task;
  return { id, status, ...shown, ...counts, author, created: iso(created), updated: iso(updated) };
}

async function requireJob(env: Env, id: string): Promise<JobRow> {
  const row = await readJob(env, id);
  if (!row) throw notFound('such job. One is kept for 30 days after it has ended');
  return row;
}

function requireRoleFor(caller: Grant, { action, version }: Pick<JobTask, 'action' | 'version'>): void {
  if (action === 'erase' || action === 'migrate' || version)
    requireRole(caller, 'admin', 'A job that erases or migrates');
}

async function checkTask(env: Env, { action, filter, version }: z.output<typeof jobBody>): Promise<void> {
  if (Object.keys(filter).length === 0) {
    throw invalidRequest('An empty "filter" would match every instance. Give it at least a "workflow" or a "status".');
  }
  if (action === 'migrate' && !version) throw invalidRequest('Give the "version" to migrate to.');
  if (!version) return;
  if (action !== 'migrate' && action !== 'retry')
    throw invalidRequest(
      `"version" is for migrate and retry. To ${action} the instances of one version, put it in the "filter".`,
    );
  if (!filter.workflow) throw invalidRequest('A "version" belongs to one workflow. Name it in the "filter".');
  const versions = await listVersions(env, filter.workflow);
  if (versions.every(({ number }) => number !== version))
    throw notFound(`version ${version} of workflow "${filter.workflow}"`);
}

function idFor(...parts: (string | number)[]): string {
  return `job_${hashOf(JSON.stringify(parts)).slice(0, 20)}`;
}

/** The job that erases what a deleted workflow, or one version of it, has left. Making it twice gives the same job. */
export function erasingJob(env: Env, caller: Grant, workflow: Owner & { uid: string }, version?: number): Job {
  const { id, uid, firstVersion, created } = workflow;
  const filter = { workflow: id, ...(version && { version }) };
  const task: JobTask = { action: 'erase', filter, perSecond: PER_SECOND };
  const job = { id: idFor(uid, version ?? 0), created: env.clock.now(), author: authorOf(caller), task };
  return newJob(job, version ? undefined : { id, firstVersion, created });
}

export const jobRoutes: Route[] = [
  route(
    {
      method: 'post',
      path: '/jobs',
      summary: 'Do one thing to every instance that a filter matches',
      description: 'To erase or migrate takes an admin.',
      access: 'operator',
      // A search text, a label or a start key may be a person's address, which an erasure is meant to remove.
      audit: {
        action: 'job.create',
        given: [
          'action',
          'version',
          'filter.workflow',
          'filter.version',
          'filter.status',
          'filter.step',
          'filter.code',
        ],
        unless: 'dryRun',
      },
      headers: ONCE,
      body: jobBody,
      status: 202,
      response: shapes.job,
      errors: ['conflict'],
    },
    async ({ env, request, caller, body }) => {
      const { dryRun, filter, ...settings } = body;
      requireRoleFor(caller, body);
      await checkTask(env, body);
      if (dryRun) return Response.json({ matched: await index.countInstances(env, filter) });
      const key = idempotencyKeyOf(request);
      const id = key === undefined ? randomId('job_') : idFor(caller.id, key);
      const task = { ...settings, filter: filter as JsonObject };
      const job = newJob({ id, created: env.clock.now(), author: authorOf(caller), task });
      // It waits for the index, so that it takes in what had happened when it was asked for.
      const isNew = await beginJob(env, job, INDEX_LAG_MS);
      const row = await requireJob(env, id);
      if (!isDeepStrictEqual(row.task, parseJson(stringifyJson(listedTask(job))))) {
        throw new Failure('conflict', `This Idempotency-Key began a different job, ${id}. Use a new key.`);
      }
      return new WithHeaders(show(row), isNew ? {} : REPLAYED);
    },
  ),
  route(
    {
      method: 'get',
      path: '/jobs',
      summary: 'List jobs, newest first',
      access: 'read',
      query: pageQuery,
      response: pageOf(shapes.job),
    },
    async ({ env, query }) => {
      const { items, cursor } = toPage(await listJobs(env, pagingOf(query)), query.limit, ({ created, id }) => [
        created,
        id,
      ]);
      return { items: items.map(show), cursor };
    },
  ),
  route(
    { method: 'get', path: '/jobs/{id}', summary: 'Read how far a job has got', access: 'read', response: shapes.job },
    async ({ env, params }) => show(await requireJob(env, params.id)),
  ),
  route(
    {
      method: 'post',
      path: '/jobs/{id}/stop',
      summary: 'Stop a job. What it has done stays done',
      access: 'operator',
      audit: { action: 'job.stop' },
      response: shapes.job,
    },
    async ({ env, params: { id }, caller }) => {
      requireRoleFor(caller, (await requireJob(env, id)).task);
      await askToStop(env, id);
      // The slice under way ends within about a second, and only then are the counts final.
      for (let looks = 1; ; looks++) {
        const row = await requireJob(env, id);
        if (row.status !== 'stopping' || looks === STOP_LOOKS) return show(row);
        await wait(env.clock, STOP_LOOK_MS);
      }
    },
  ),
];
