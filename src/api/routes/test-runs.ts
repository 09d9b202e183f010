// The starts that an operator makes: a test of the draft, and a rerun.

import { z } from 'zod';
import { admit, type StartCall } from '../../admission/admission.ts';
import { Intake } from '../../admission/intake.ts';
import { copyReceived } from '../../admission/rerun.ts';
import type { Reply } from '../../engine/views.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { notFound } from '../../language/failure.ts';
import { bodyValue, type Json, stringifyJson } from '../../language/json/json.ts';
import { checkedHeader } from '../../language/messages/request.ts';
import { uploadLimitOf } from '../../language/pages/uploads.ts';
import type { Grant } from '../../services/catalog/api-keys.ts';
import { readWorkflow, type WorkflowRow } from '../../services/catalog/workflows.ts';
import { isOwner } from '../../services/index/index.ts';
import { askInstance } from '../../services/instances/client.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import { intakeFor, readCallBody } from '../http/call-body.ts';
import { CALL_DOCS, circumstancesOf, idempotencyKeyOf, outcomeHeaders, replyTo, waitOf } from '../http/calls.ts';
import { queryOf } from '../http/form.ts';
import { type Incoming, originOf, type Route, route } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { draftOf, requireValid, requireWorkflow } from './editing.ts';
import { found, ONCE } from './instances.ts';

async function runDraft(
  { env, request, caller }: Incoming & { caller: Grant },
  row: WorkflowRow,
  read: (definition: Definition) => Promise<Omit<StartCall, 'trigger' | 'waitMs'>>,
): Promise<Outcome> {
  const logLevel = request.headers.get('workflow-log-level');
  const definition = { ...draftOf(row), ...(logLevel && { logLevel }) };
  const { frozen } = await requireValid(env, definition);
  const draft = { definition: frozen, origin: originOf(env, request) };
  const input = await read(draft.definition);
  return admit(env, row.id, { ...input, trigger: 'test', draft, waitMs: waitOf(request) }, caller);
}

/**
 * A test's own headers hold the caller's API key, and a browser adds its cookies and can't set some others at all.
 * So those that the workflow is to see may be sent apart. As in HTTP, the values of a repeated name are joined.
 */
function testHeadersOf(request: Request): [string, string][] | undefined {
  const form = request.headers.get('workflow-test-headers');
  if (form === null) return undefined;
  const headers = new Map<string, string>();
  for (const [given, text] of new URLSearchParams(form)) {
    const [name, value] = checkedHeader(given, text.trim());
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  return [...headers];
}

function returnedBy({ file, body, headers }: Reply): Json {
  return file ? { file: file.id } : bodyValue(body, headers['content-type']);
}

function testAnswer(outcome: Outcome): Response {
  const { reply } = outcome;
  const body: shapes.TestResult = {
    status: outcome.status,
    return: reply && !reply.error ? returnedBy(reply) : null,
    instance: outcome.instance,
    ...(reply?.error && { error: reply.error }),
    replyStatus: reply?.status ?? null,
    warnings: reply?.warnings ?? 0,
  };
  const headers = { 'content-type': 'application/json', ...outcomeHeaders(outcome) };
  return new Response(stringifyJson(body), { status: reply ? 200 : 202, headers });
}

export const testRunRoutes: Route[] = [
  route(
    {
      ...CALL_DOCS,
      method: 'post',
      path: '/workflows/{id}/test',
      audit: { action: 'workflow.test' },
      summary: 'Run the draft on the body',
      headers: CALL_DOCS.headers.extend({
        'Workflow-Log-Level': z.string().optional().describe("In place of the draft's `logLevel`, for this run."),
        'Workflow-Test-Headers': z
          .string()
          .optional()
          .describe("The headers that the workflow sees in place of this call's own, URL-encoded like a form."),
      }),
      access: 'admin',
      freeQuery: true,
      response: shapes.testResult,
      errors: ['conditions_failed', 'invalid_workflow', 'invalid_payload'],
    },
    async (call) => {
      const intake = intakeFor(call);
      const running = runDraft(call, await requireWorkflow(call.env, call.params.id), async (draft) => ({
        payload: await readCallBody(call.request, { intake, limit: async () => uploadLimitOf(draft) }),
        ...circumstancesOf(call, queryOf(call.request), testHeadersOf(call.request)),
        intake,
      }));
      return testAnswer(await intake.during(running));
    },
  ),
  route(
    {
      ...CALL_DOCS,
      rawBody: undefined,
      method: 'post',
      path: '/instances/{id}/rerun',
      summary: 'Start a new instance with the same first payload',
      access: 'admin',
      audit: { action: 'instance.rerun' },
      headers: CALL_DOCS.headers.extend(ONCE.shape),
    },
    async (call) => {
      const { env, params, depth } = call;
      const { workflow, version, payload, request, secrets, test, files } = await found(
        askInstance(env, params.id, 'firstCall'),
      );
      const row = await readWorkflow(env, workflow);
      const created = version === null ? Date.parse((await found(askInstance(env, params.id, 'view'))).created) : 0;
      if (!row || !isOwner(row, { version, created })) throw notFound("workflow to run: this instance's was deleted");
      const text = idempotencyKeyOf(call.request);
      const intake = new Intake(env, secrets !== undefined);
      const read = async (): Promise<Omit<StartCall, 'trigger' | 'waitMs'>> => ({
        payload: await copyReceived(env, intake, payload, files),
        request,
        depth,
        secrets,
        test,
        rerunOf: params.id.toLowerCase(),
        key: text === undefined ? undefined : { kind: `rerun ${params.id.toLowerCase()}`, text },
        intake,
      });
      const waitMs = waitOf(call.request);
      const running =
        version === null
          ? runDraft(call, row, read)
          : read().then((input) => admit(env, workflow, { ...input, trigger: 'rerun', waitMs }, call.caller));
      return replyTo(env, await intake.during(running));
    },
  ),
];
