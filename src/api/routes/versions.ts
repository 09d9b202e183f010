import { z } from 'zod';
import { withScheduleSync } from '../../admission/schedules/schedules.ts';
import type { FrozenApps } from '../../language/apps/schema.ts';
import { Failure, notFound } from '../../language/failure.ts';
import { iso } from '../../language/time/iso.ts';
import type { Env } from '../../platform/env.ts';
import { loadVersion, type VersionState } from '../../services/catalog/published.ts';
import { deleteVersion, listVersions, liveVersionIn, setVersionState } from '../../services/catalog/versions.ts';
import type { Draft } from '../../services/catalog/workflows.ts';
import { refuseIfLive } from '../../services/instances/live.ts';
import { refuseIfUsed } from '../../services/instances/users.ts';
import { beginJob } from '../../services/jobs/jobs.ts';
import { pageOf, pageQuery, readCursor, toPage } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { editDraft, requireWorkflow } from './editing.ts';
import { erasingJob } from './jobs.ts';
import { showWorkflow } from './workflow-view.ts';

async function versionsOf(env: Env, id: string): Promise<shapes.VersionItem[]> {
  const rows = await listVersions(env, id);
  if (rows.length === 0) await requireWorkflow(env, id);
  const live = liveVersionIn(rows);
  return rows.map((row) => ({
    version: row.number,
    status: row.state,
    current: row.number === live,
    created: iso(row.created),
    author: row.author,
    message: row.message,
  }));
}

async function requireVersion(env: Env, { id, n }: { id: string; n: string }): Promise<shapes.VersionItem> {
  const item = (await versionsOf(env, id)).find(({ version }) => String(version) === n);
  if (!item) throw notFound(`version ${n} of workflow "${id}"`);
  return item;
}

/** The definition as it was written, and apart from it the version's copy of what it uses of apps. */
async function contentOf(env: Env, id: string, version: number): Promise<{ definition: Draft; apps?: FrozenApps }> {
  const { apps, ...definition } = (await loadVersion(env, id, version)).definition;
  return { definition: definition as unknown as Draft, apps };
}

function stateRoute(verb: 'pause' | 'resume' | 'deactivate', state: VersionState, summary: string): Route {
  const path = `/workflows/{id}/versions/{n}/${verb}` as const;
  return route(
    {
      method: 'post',
      path,
      summary,
      audit: { action: `version.${verb}`, version: 'n' },
      access: 'admin',
      response: shapes.versionItem,
    },
    async ({ env, params }) => {
      const { version } = await requireVersion(env, params);
      await withScheduleSync(env, params.id, () => setVersionState(env, params.id, version, state));
      return requireVersion(env, params);
    },
  );
}

function notInactive(): Failure {
  return new Failure('version_not_inactive', 'Only an inactive version can be deleted. Deactivate it first.');
}

export const versionRoutes: Route[] = [
  route(
    {
      method: 'get',
      path: '/workflows/{id}/versions',
      summary: 'List versions, newest first',
      access: 'read',
      query: pageQuery,
      response: pageOf(shapes.versionItem),
    },
    async ({ env, params, query }) => {
      const before = readCursor(query.cursor, z.int()) ?? Number.POSITIVE_INFINITY;
      const items = (await versionsOf(env, params.id)).filter(({ version }) => version < before);
      return toPage(items, query.limit, ({ version }) => version);
    },
  ),
  route(
    {
      method: 'get',
      path: '/workflows/{id}/versions/{n}',
      summary: 'Read a version with its definition',
      access: 'read',
      response: shapes.version,
    },
    async ({ env, params }) => {
      const item = await requireVersion(env, params);
      return { ...item, ...(await contentOf(env, params.id, item.version)) };
    },
  ),
  stateRoute('pause', 'paused', 'Pause a version, so that starts fall back to the one before'),
  stateRoute('resume', 'ready', 'Make a paused or inactive version ready'),
  stateRoute('deactivate', 'inactive', 'Retire a version, so that it can be deleted'),
  route(
    {
      method: 'post',
      path: '/workflows/{id}/versions/{n}/restore',
      summary: 'Replace the draft with a version',
      audit: { action: 'version.restore', version: 'n' },
      access: 'admin',
      response: shapes.workflow,
      errors: ['precondition_failed'],
    },
    async (call) => {
      const { version } = await requireVersion(call.env, call.params);
      const { definition } = await contentOf(call.env, call.params.id, version);
      return showWorkflow(call, await editDraft(call, () => definition));
    },
  ),
  route(
    {
      method: 'delete',
      path: '/workflows/{id}/versions/{n}',
      summary: 'Delete an inactive version',
      audit: { action: 'version.delete', version: 'n', given: ['force', 'erase'] },
      access: 'admin',
      query: z.object({
        force: z.stringbool().default(false).describe('Delete it although live workflows use it.'),
        erase: z.stringbool().default(false).describe('Erase its instances too, in a job.'),
      }),
      status: 204,
      errors: ['version_not_inactive', 'workflow_in_use', 'has_live_instances'],
    },
    async ({ env, params, query, caller }) => {
      const { version, status } = await requireVersion(env, params);
      if (status !== 'inactive') throw notInactive();
      const isLast = (await listVersions(env, params.id)).length === 1;
      if (!query.force) await refuseIfUsed(env, params.id, { version, isLast });
      await refuseIfLive(env, { versions: [{ workflow: params.id, version }] }, 'Let them finish, or cancel them.');
      // Before the deletion, since after it nobody could ask again if this call broke off.
      if (query.erase) await beginJob(env, erasingJob(env, caller, await requireWorkflow(env, params.id), version), 0);
      if (!(await deleteVersion(env, params.id, version))) throw notInactive();
    },
  ),
];
