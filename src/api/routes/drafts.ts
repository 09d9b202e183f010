import { normaliseDefinition, normaliseSteps } from '../../language/definition/normalise.ts';
import { requireSteps } from '../../language/definition/upload.ts';
import { invalidRequest } from '../../language/failure.ts';
import { isObject, type Json, type JsonObject } from '../../language/json/json.ts';
import type { Draft } from '../../services/catalog/workflows.ts';
import { readJson } from '../http/payload.ts';
import { type Route, route } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { checkSize, draftOf, editDraft, newStepId, problemsOf, requireWorkflow } from './editing.ts';
import { showWorkflow } from './workflow-view.ts';

function stepsOf({ steps = [] }: Draft): Json[] {
  if (!Array.isArray(steps)) throw invalidRequest('The draft\'s "steps" is not an array. Mend that with PUT first.');
  return steps;
}

/** A step that replaces another takes its place, which may be the first. */
function mergeSteps(draft: Draft, steps: JsonObject[]): Draft {
  const uploaded = new Map(steps.map((step) => [step.id, step]));
  const idOf = (step: Json): Json | undefined => (isObject(step) ? step.id : null);
  const kept = stepsOf(draft).map((step) => uploaded.get(idOf(step)) ?? step);
  const ids = new Set(kept.map(idOf));
  return checkSize({ ...draft, steps: [...kept, ...[...uploaded.values()].filter(({ id }) => !ids.has(id))] });
}

export const draftRoutes: Route[] = [
  route(
    {
      method: 'get',
      path: '/workflows/{id}/steps',
      summary: "Download the draft's steps",
      access: 'read',
      response: shapes.steps,
    },
    async ({ env, params }) => stepsOf(draftOf(await requireWorkflow(env, params.id))),
  ),
  route(
    {
      method: 'post',
      path: '/workflows/{id}/steps',
      summary: 'Upload steps, replacing those with the same id',
      access: 'admin',
      rawBody: { 'application/json': shapes.steps },
      response: shapes.workflow,
      errors: ['precondition_failed'],
    },
    async (call) => {
      const input = requireSteps(await readJson(call.request));
      let notes: string[] = [];
      const edited = await editDraft(call, (row) => {
        const draft = draftOf(row);
        const read = normaliseSteps(input, newStepId, draft.onUndefined);
        notes = read.notes;
        return mergeSteps(draft, read.steps);
      });
      return showWorkflow(call, edited, notes);
    },
  ),
  route(
    {
      method: 'post',
      path: '/validate',
      summary: 'Check a definition without storing it',
      access: 'read',
      rawBody: { 'application/json': shapes.definition },
      response: shapes.validation,
    },
    async ({ env, request }) => {
      const input = await readJson(request);
      return { problems: await problemsOf(env, input), notes: normaliseDefinition(input, newStepId).notes };
    },
  ),
];
