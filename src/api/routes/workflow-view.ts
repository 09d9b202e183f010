import { nextRuns } from '../../admission/schedules/timetable.ts';
import { changesSince } from '../../language/apps/freeze.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { iso } from '../../language/time/iso.ts';
import type { Env } from '../../platform/env.ts';
import { appsUsedBy } from '../../services/apps/apps.ts';
import type { Grant } from '../../services/catalog/api-keys.ts';
import { listFiringAlerts } from '../../services/catalog/firing-alerts.ts';
import { findWorkflow, loadVersion } from '../../services/catalog/published.ts';
import { listVersions, liveVersionIn } from '../../services/catalog/versions.ts';
import { openToken } from '../../services/catalog/webhook-tokens.ts';
import { listStarters, type WorkflowRow } from '../../services/catalog/workflows.ts';
import { originOf, WithHeaders } from '../http/route.ts';
import type { FiringAlert, Workflow } from '../shapes.ts';
import { draftOf, etagOf, problemsOf } from './editing.ts';

export function webhookUrlOf(origin: string, id: string, token: string): string {
  return `${origin}${BASE_PATH}/hooks/${id}/${token}`;
}

/** Where a workflow's links point: as its instances' do, once it has a version. */
export async function linkOrigin(env: Env, request: Request, id: string): Promise<string> {
  const workflow = await findWorkflow(env, id);
  const version = workflow?.ready ?? workflow?.newest;
  return version ? (await loadVersion(env, id, version)).origin : originOf(env, request);
}

export async function definitionAt(env: Env, id: string, version: number | null): Promise<Definition | null> {
  return version === null ? null : (await loadVersion(env, id, version)).definition;
}

export async function showFiringAlerts(env: Env, workflow?: string): Promise<FiringAlert[]> {
  return (await listFiringAlerts(env, workflow)).map((alert) => ({ ...alert, since: iso(alert.since) }));
}

export async function showWorkflow(
  { env, request, caller }: { env: Env; request: Request; caller: Grant },
  row: WorkflowRow,
  notes: string[] = [],
): Promise<WithHeaders<Workflow>> {
  const { id, name, tags } = row;
  const draft = draftOf(row);
  const apps = await appsUsedBy(env, draft);
  const [versions, problems, startedBy, firingAlerts] = await Promise.all([
    listVersions(env, id),
    problemsOf(env, { ...draft, id }, apps),
    listStarters(env, id),
    showFiringAlerts(env, id),
  ]);
  const version = liveVersionIn(versions);
  const latestVersion = versions[0]?.number ?? null;
  const running = await definitionAt(env, id, version);
  const latest = await definitionAt(env, id, latestVersion);
  const origin = await linkOrigin(env, request, id);
  const showsWebhook = caller.role === 'admin' && (draft.webhook || (running ?? latest)?.webhook);
  const token = showsWebhook ? openToken(env, row) : undefined;
  const workflow: Workflow = {
    id,
    name,
    tags,
    status: running ? 'ready' : latest ? 'paused' : 'draft',
    version,
    latestVersion,
    created: iso(row.created),
    updated: iso(row.updated),
    etag: etagOf(row),
    startUrl: `${origin}${BASE_PATH}/start/${id}`,
    ...(token && { webhookUrl: webhookUrlOf(origin, id, token) }),
    nextRuns: running ? nextRuns(running, env.clock.now()) : [],
    startedBy,
    firingAlerts,
    unpublishedChanges: changesSince(running, draft, apps).length,
    problems,
    notes,
    draft,
  };
  return new WithHeaders(workflow, { etag: workflow.etag });
}
