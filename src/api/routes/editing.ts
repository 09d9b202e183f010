// Reading, checking and changing a draft: what the workflow, draft and version routes share.

import { appIdsIn, withApps } from '../../language/apps/freeze.ts';
import type { App } from '../../language/apps/schema.ts';
import type { CallCode } from '../../language/codes.ts';
import { normaliseDefinition } from '../../language/definition/normalise.ts';
import { listedEmails } from '../../language/definition/reads/lists.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { Failure, invalidRequest, notFound } from '../../language/failure.ts';
import { asObject, exceedsNesting, isObject, type Json, parseJson, stringifyJson } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import { type Problem, validate } from '../../language/validate/validate.ts';
import type { PublishedLists } from '../../language/validate/workflow.ts';
import { randomId } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { appsUsedBy, listAppIds } from '../../services/apps/apps.ts';
import { inboxRival } from '../../services/catalog/inboxes.ts';
import { publishedLists } from '../../services/catalog/lists.ts';
import { WORKFLOW_ID } from '../../services/catalog/published.ts';
import {
  type Draft,
  listMovers,
  listWorkflowIds,
  readWorkflow,
  saveDraft,
  type WorkflowRow,
} from '../../services/catalog/workflows.ts';
import { listSets } from '../../services/vault/sets.ts';
import { checkIfMatch, untilWritten } from '../http/conditional.ts';

const NAME_LENGTH = 500;
/** These lists are stored beside the draft too, and a D1 row holds 2 MB. */
const LIST_BYTES = 64 * 1024;
const VERSION_BYTES = 1.5 * 2 ** 20;

export function newStepId(): string {
  return randomId('step_', 6);
}

export async function requireWorkflow(env: Env, id: string): Promise<WorkflowRow> {
  const row = await readWorkflow(env, id);
  if (!row) throw notFound(`workflow "${id}"`);
  return row;
}

export function draftOf(row: WorkflowRow): Draft {
  return parseJson(row.draft) as Draft;
}

export function checkSize(draft: Draft): Draft {
  if (Buffer.byteLength(stringifyJson(draft)) > LIMITS.definitionBytes) {
    throw new Failure('too_large', 'The definition would be over the limit of 1 MiB.');
  }
  if (Buffer.byteLength(stringifyJson([draft.tags ?? [], draft.credentials ?? []])) > LIST_BYTES) {
    throw new Failure('too_large', '"tags" and "credentials" together would be over the limit of 64 KiB.');
  }
  if (exceedsNesting(draft, LIMITS.nesting)) {
    throw new Failure('too_large', `The definition would be nested deeper than ${LIMITS.nesting} levels.`);
  }
  return draft;
}

/** A draft may hold any error but a missing name. Its id belongs to the workflow, and is kept apart. */
export function toDraft(input: Json): { id: string | undefined; draft: Draft; notes: string[] } {
  const { definition, notes } = normaliseDefinition(input, newStepId);
  if (!isObject(definition)) {
    throw invalidRequest('A definition is an object with a "name". An array of steps goes to /workflows/{id}/steps.');
  }
  const { id, ...draft } = definition;
  if (typeof draft.name !== 'string' || draft.name.trim() === '' || draft.name.length > NAME_LENGTH) {
    throw invalidRequest(`A workflow needs a "name": text of up to ${NAME_LENGTH} characters.`);
  }
  if (id !== undefined && (typeof id !== 'string' || !WORKFLOW_ID.test(id))) {
    throw invalidRequest('A workflow\'s "id" is 1 to 64 letters, digits, "-" or "_". Leave it out to have one made.');
  }
  return { id, draft: checkSize(draft as Draft), notes };
}

/** Earlier versions are read only for a workflow that has a list with no name. */
async function listsOf(env: Env, definition: Json): Promise<PublishedLists | undefined> {
  if (!isObject(definition) || typeof definition.id !== 'string') return undefined;
  const unnamed = listedEmails(definition as unknown as Definition).flatMap(({ value, list }) =>
    value.list ? [] : list,
  );
  return unnamed.length > 0 ? publishedLists(env, definition.id, unnamed) : undefined;
}

/** `used` is the apps that the definition uses, if they have been read already. */
export async function problemsOf(env: Env, definition: Json, used?: App[]): Promise<Problem[]> {
  const [sets, workflowIds, lists, apps] = await Promise.all([
    listSets(env),
    listWorkflowIds(env),
    listsOf(env, definition),
    used ?? appsUsedBy(env, asObject(definition)),
  ]);
  const appIds = appIdsIn(asObject(definition)).length > apps.length ? await listAppIds(env) : undefined;
  const ownId = isObject(definition) && typeof definition.id === 'string' ? [definition.id] : [];
  const rival = ownId[0] && (await inboxRival(env, ownId[0], definition));
  const context = {
    credentialSets: sets,
    workflowIds: [...workflowIds, ...ownId],
    inboxRival: rival,
    lists,
    apps,
    appIds,
  };
  const problems = validate(definition, { ...context, movers: [] });
  // Other workflows' definitions are read only when a `move` from one of them could excuse a warning.
  if (!problems.some(({ code }) => code === 'unresolved_placeholder')) return problems;
  return validate(definition, { ...context, movers: await listMovers(env) });
}

export function refuseErrors(problems: Problem[], code: CallCode, what: string): void {
  const errors = problems.filter(({ severity }) => severity === 'error');
  const [first] = errors;
  if (!first) return;
  const count = errors.length === 1 ? 'an error' : `${errors.length} errors, the first`;
  throw new Failure(code, `The ${what} has ${count} at ${first.path || '/'}: ${first.message}`, {
    problems: problems as unknown as Json,
  });
}

/** Gives the warnings, and the draft with what it uses of apps. They are read once, so what was checked is what runs. */
export async function requireValid(env: Env, draft: Draft): Promise<{ problems: Problem[]; frozen: Definition }> {
  const apps = await appsUsedBy(env, draft);
  const problems = await problemsOf(env, draft, apps);
  refuseErrors(problems, 'invalid_workflow', 'draft');
  const frozen = withApps(draft as unknown as Definition, apps);
  if (frozen.apps && Buffer.byteLength(stringifyJson(frozen)) > VERSION_BYTES) {
    const remedy = 'Use fewer operations, or move some steps to another workflow.';
    throw new Failure('too_large', `With what it uses of apps, the definition is over the limit of 1.5 MiB. ${remedy}`);
  }
  return { problems, frozen };
}

export function etagOf(row: WorkflowRow): string {
  return `"${row.uid}-${row.revision}"`;
}

interface WorkflowCall {
  env: Env;
  request: Request;
  params: { id: string };
}

/** Runs a conditional write on the workflow as it is now, honouring `If-Match`. */
export function onCurrent<Value>(
  { env, request, params }: WorkflowCall,
  write: (row: WorkflowRow) => Promise<Value | undefined>,
): Promise<Value> {
  return untilWritten(env, async () => {
    const row = await requireWorkflow(env, params.id);
    checkIfMatch(request, etagOf(row), 'draft');
    return write(row);
  });
}

export function editDraft(call: WorkflowCall, edit: (row: WorkflowRow) => Draft): Promise<WorkflowRow> {
  return onCurrent(call, (row) => saveDraft(call.env, row, edit(row)));
}
