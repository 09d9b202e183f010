// Tells steps from whatever else a file may hold. A step with mistakes in it passes, since the validator explains those.
import { invalidRequest } from '../failure.ts';
import { isObject, type Json, type JsonObject } from '../json/json.ts';
import { describeValue } from '../json/numbers.ts';
import { stepSchema } from './schema/step.ts';

const WHAT_A_STEP_HAS = 'A step has an "id", and its work under "eval", "fetch", "stream" or "forEach".';

/** Yabbr writes `workflowId` into every step that it exports, even one that does nothing. */
function isPlainlyStep(item: JsonObject): boolean {
  return 'eval' in item || 'workflowId' in item || [item.fetch, item.stream, item.forEach].some(isObject);
}

function whyNoStep(item: Json): string | undefined {
  if (!isObject(item)) return `it is ${describeValue(item)}`;
  if ('steps' in item) return 'it is a whole workflow, with "steps" of its own';
  if (isPlainlyStep(item)) return undefined;
  const foreign = Object.keys(item).find((name) => !Object.hasOwn(stepSchema.shape, name));
  if (foreign !== undefined)
    return `it has ${JSON.stringify(foreign.slice(0, 40))}, which no step has, and does no work`;
  if (item.id === undefined) return 'it has no "id", and does no work';
  return item.id === null || typeof item.id === 'string' ? undefined : 'its "id" is not text, and it does no work';
}

/** The steps of an upload, as they were given. It is refused whole unless each item is a step with an id of its own. */
export function requireSteps(input: Json): JsonObject[] {
  if (!Array.isArray(input)) {
    throw invalidRequest('Send a bare array of steps, each an object. A whole definition goes to PUT /workflows/{id}.');
  }
  const ids = new Set<Json>();
  return input.map((item, index) => {
    const cause = whyNoStep(item);
    const what = input.length === 1 ? 'This' : `Item ${index + 1} of ${input.length}`;
    if (cause) throw invalidRequest(`${what} is not a step: ${cause}. ${WHAT_A_STEP_HAS}`);
    const step = item as JsonObject;
    if (step.id && ids.has(step.id))
      throw invalidRequest(`Two of these steps have the id "${step.id}". Give each its own.`);
    if (step.id) ids.add(step.id);
    return step;
  });
}
