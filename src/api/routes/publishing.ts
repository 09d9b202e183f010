// What publishing would change, and publishing it. Both go by the live version: the one that a start would get.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { withScheduleSync } from '../../admission/schedules/schedules.ts';
import { changesSince, withApps } from '../../language/apps/freeze.ts';
import type { FrozenApps } from '../../language/apps/schema.ts';
import { Failure } from '../../language/failure.ts';
import { stringifyJson } from '../../language/json/json.ts';
import { appsUsedBy } from '../../services/apps/apps.ts';
import { authorOf } from '../../services/catalog/api-keys.ts';
import { listVersions, liveVersionIn, publishDraft } from '../../services/catalog/versions.ts';
import type { WorkflowRow } from '../../services/catalog/workflows.ts';
import { originOf, type Route, route } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { draftOf, onCurrent, problemsOf, requireValid, requireWorkflow } from './editing.ts';
import { definitionAt } from './workflow-view.ts';

const OUTDATED =
  'The draft, an app that it uses or the live version has changed since the changes were listed. Look over them again.';

/** Stands for all that a list of changes follows from. */
function fingerprintOf({ uid, draft }: WorkflowRow, live: number | null, apps: FrozenApps | undefined): string {
  return createHash('sha256')
    .update(stringifyJson([uid, draft, live, apps ?? null]))
    .digest('hex');
}

export const publishingRoutes: Route[] = [
  route(
    {
      method: 'get',
      path: '/workflows/{id}/changes',
      summary: 'Compare the draft with the live version',
      access: 'read',
      response: shapes.changes,
    },
    async ({ env, params: { id } }) => {
      const [row, versions] = await Promise.all([requireWorkflow(env, id), listVersions(env, id)]);
      const version = liveVersionIn(versions);
      const draft = draftOf(row);
      const [live, apps] = await Promise.all([definitionAt(env, id, version), appsUsedBy(env, draft)]);
      return {
        version,
        items: changesSince(live, draft, apps),
        problems: await problemsOf(env, { ...draft, id }, apps),
        fingerprint: fingerprintOf(row, version, withApps(draft, apps).apps),
        cursor: null,
      };
    },
  ),
  route(
    {
      method: 'post',
      path: '/workflows/{id}/publish',
      summary: 'Make a version from the draft',
      audit: { action: 'workflow.publish', given: ['message'], answered: ['version'] },
      access: 'admin',
      body: z.strictObject({
        message: z.string().trim().max(1000).optional().describe('What changed, and why.'),
        fingerprint: z.string().optional().describe('From `/changes`. Publishes only if that list still holds.'),
      }),
      response: shapes.published,
      errors: ['precondition_failed', 'invalid_workflow'],
    },
    (call) =>
      onCurrent(call, async (row) => {
        const { env, request, caller, body } = call;
        const byline = { author: authorOf(caller), message: body.message || null };
        const { problems, frozen } = await requireValid(env, { ...draftOf(row), id: row.id });
        const live = body.fingerprint === undefined ? undefined : liveVersionIn(await listVersions(env, row.id));
        if (live !== undefined && body.fingerprint !== fingerprintOf(row, live, frozen.apps))
          throw new Failure('precondition_failed', OUTDATED);
        const version = await withScheduleSync(env, row.id, () =>
          publishDraft(env, row, originOf(env, request), byline, frozen.apps, live),
        );
        return version === undefined ? undefined : { version, problems };
      }),
  ),
];
