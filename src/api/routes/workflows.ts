import { z } from 'zod';
import { withScheduleSync } from '../../admission/schedules/schedules.ts';
import { Failure, invalidRequest, notFound } from '../../language/failure.ts';
import type { Json } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import { choreNamed } from '../../platform/chores.ts';
import { randomId } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import {
  createWorkflow,
  deleteWorkflow,
  listWorkflows,
  readWorkflow,
  rotateWebhookToken,
  type WorkflowRow,
  type WorkflowSummary,
} from '../../services/catalog/workflows.ts';
import { FIRST_PASS_MS, type Sweep } from '../../services/chores/sweep.ts';
import { index, type RecentRun } from '../../services/index/index.ts';
import { cancelSlice, indexCatchesUp, refuseIfLive } from '../../services/instances/live.ts';
import { refuseIfUsed } from '../../services/instances/users.ts';
import { beginJob, type Job } from '../../services/jobs/jobs.ts';
import { pageOf, pageQuery, pagingOf, sortBy, toPage } from '../http/paging.ts';
import { readJson } from '../http/payload.ts';
import { type Route, route } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { draftOf, editDraft, requireWorkflow, toDraft } from './editing.ts';
import { erasingJob } from './jobs.ts';
import { linkOrigin, showWorkflow, webhookUrlOf } from './workflow-view.ts';

const DEFINITION_BODY = { 'application/json': shapes.definition };

async function create(env: Env, definition: Json): Promise<{ row: WorkflowRow; notes: string[] }> {
  const { id = randomId('wf_'), draft, notes } = toDraft(definition);
  const row = await createWorkflow(env, id, draft);
  if (!row) throw new Failure('id_taken', `A workflow has the id "${id}". PUT to it, or choose another id.`);
  return { row, notes };
}

function toItem(row: WorkflowSummary, runs: RecentRun[] | null): shapes.WorkflowItem {
  const { id, name, tags, status, version } = row;
  const recentRuns = (runs ?? [])
    .filter(({ workflow }) => workflow === id)
    .map(({ workflow: _, ...run }) => ({ ...run, created: iso(run.created) }));
  const item = { id, name, tags, status, version, created: iso(row.created), updated: iso(row.updated), recentRuns };
  return runs ? item : { ...item, recentRunsUnknown: true };
}

async function remove(env: Env, row: WorkflowRow, force: boolean, erasing?: Job): Promise<void> {
  const { id, uid } = row;
  if (!force) await refuseIfUsed(env, id);
  if (!force) await refuseIfLive(env, { owner: row }, 'Let them finish, or add force=true to cancel them.');
  const sweep = { workflow: id, uid, force, erasing, pass: 1, found: 0 };
  await choreNamed<'sweep', Sweep>(env, uid).begin('sweep', sweep, FIRST_PASS_MS);
  await withScheduleSync(env, id, () => deleteWorkflow(env, row));
  // So that it is listed at once. Should this fail, the sweep begins it.
  if (erasing) await beginJob(env, erasing, FIRST_PASS_MS).catch(console.error);
  if (!force) return;
  // The first slice is cancelled by the time the caller hears. Whatever this misses, the sweep gets.
  await indexCatchesUp(env);
  await readWorkflow(env, id)
    .then((successor) => cancelSlice(env, { formerly: id, successor }))
    .catch(console.error);
}

export const workflowRoutes: Route[] = [
  route(
    {
      method: 'post',
      path: '/workflows',
      summary: 'Create a workflow from a definition',
      audit: { action: 'workflow.create', answered: ['name'] },
      access: 'admin',
      rawBody: DEFINITION_BODY,
      status: 201,
      response: shapes.workflow,
      errors: ['id_taken'],
    },
    async (call) => {
      const { row, notes } = await create(call.env, await readJson(call.request));
      return showWorkflow(call, row, notes);
    },
  ),
  route(
    {
      method: 'get',
      path: '/workflows',
      summary: 'List workflows',
      access: 'read',
      query: pageQuery.extend({
        q: z
          .string()
          .optional()
          .describe('Text in the id, name, tags or description. Letter case, accents and spare spaces are ignored.'),
        tag: z.string().optional(),
        status: shapes.workflowItem.shape.status.optional(),
        sort: sortBy(['name', 'created', 'updated'], '-updated'),
      }),
      response: pageOf(shapes.workflowItem),
    },
    async ({ env, query }) => {
      const rows = await listWorkflows(env, { ...query, ...query.sort, ...pagingOf(query) });
      const { items, cursor } = toPage(rows, query.limit, (row) => [row.sortValue, row.id]);
      // Workflows can be listed, and so managed, while the index is down.
      const runs = await index.listRecentRuns(env, items).catch((error): null => {
        console.error(error);
        return null;
      });
      return { items: items.map((row) => toItem(row, runs)), cursor };
    },
  ),
  route(
    { method: 'get', path: '/workflows/{id}', summary: 'Read a workflow', access: 'read', response: shapes.workflow },
    async (call) => showWorkflow(call, await requireWorkflow(call.env, call.params.id)),
  ),
  route(
    {
      method: 'put',
      path: '/workflows/{id}',
      summary: 'Replace the draft',
      access: 'admin',
      rawBody: DEFINITION_BODY,
      response: shapes.workflow,
      errors: ['precondition_failed'],
    },
    async (call) => {
      const { id = call.params.id, draft, notes } = toDraft(await readJson(call.request));
      if (id !== call.params.id) {
        throw invalidRequest(
          `This is the definition of "${id}", not "${call.params.id}". Remove its "id" to use it here.`,
        );
      }
      return showWorkflow(call, await editDraft(call, () => draft), notes);
    },
  ),
  route(
    {
      method: 'delete',
      path: '/workflows/{id}',
      summary: 'Delete a workflow',
      audit: { action: 'workflow.delete', given: ['force', 'erase'] },
      access: 'admin',
      query: z.object({
        confirm: z.string().optional().describe("The workflow's name."),
        force: z
          .stringbool()
          .default(false)
          .describe('Delete it although live workflows use it, and cancel its unfinished instances.'),
        erase: z.stringbool().default(false).describe('Erase its instances too, in a job.'),
      }),
      status: 204,
      errors: ['workflow_in_use', 'has_live_instances'],
    },
    async ({ env, params, query, caller }) => {
      const row = await requireWorkflow(env, params.id);
      if (query.confirm !== row.name) throw invalidRequest('To delete a workflow, give its exact name as "confirm".');
      await remove(env, row, query.force, query.erase ? erasingJob(env, caller, row) : undefined);
    },
  ),
  route(
    {
      method: 'post',
      path: '/workflows/{id}/copy',
      summary: 'Copy the draft into a new workflow',
      audit: { action: 'workflow.copy', answered: ['id', 'name'] },
      access: 'admin',
      body: z.strictObject({ name: z.string(), id: z.string().optional() }),
      status: 201,
      response: shapes.workflow,
      errors: ['id_taken'],
    },
    async (call) => {
      const original = await requireWorkflow(call.env, call.params.id);
      return showWorkflow(call, (await create(call.env, { ...draftOf(original), ...call.body })).row);
    },
  ),
  route(
    {
      method: 'post',
      path: '/workflows/{id}/webhook/rotate',
      summary: 'Replace the webhook URL',
      audit: { action: 'workflow.rotate_webhook' },
      access: 'admin',
      response: shapes.webhook,
    },
    async ({ env, request, params }) => {
      const token = await rotateWebhookToken(env, params.id);
      if (!token) throw notFound(`workflow "${params.id}"`);
      return { webhookUrl: webhookUrlOf(await linkOrigin(env, request, params.id), params.id, token) };
    },
  ),
];
