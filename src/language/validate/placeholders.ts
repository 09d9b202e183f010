// Broken templates, and placeholders that can never resolve.

import { writesOf } from '../definition/reads/fields.ts';
import { objectOf, stepKeys } from '../definition/reads/parts.ts';
import type { Field } from '../definition/schema/roles.ts';
import type { Step } from '../definition/schema.ts';
import { isObject, type Json, walk } from '../json/json.ts';
import { listed, quoted, suggest } from '../names.ts';
import { oncePerObject } from '../remember.ts';
import {
  EARLY_PLACES,
  type EarlyPlace,
  isStore,
  RESULT_PARTS,
  STORE_NAMES,
  STORES,
  type StoreName,
} from '../template/stores.ts';
import { checkTemplate, type Placeholder, placeholdersIn } from '../template/template.ts';
import { checkBatchRead } from './batches.ts';
import { checkCredential } from './credentials.ts';
import { habitInPlaceholder, habitInText } from './habits.ts';
import { takesOnlyEmail, whyNotInEmail } from './inbox.ts';
import { movesTo } from './moves.ts';
import { whyNotInAnswer } from './pages.ts';
import { whyUnsaved } from './saved.ts';
import { type CheckedWorkflow, hasRows, isText } from './workflow.ts';

/** Says what is wrong with a placeholder in one place: in a step, say, or in the guard. */
export type Setting = (placeholder: Placeholder, path: string) => void;

/** The names in a store, or why it is not there. Undefined when it could hold anything. */
type Holds = readonly string[] | string | undefined;

const IN_ITEM_FLAG = /\/store\/\d+\/2\/(?:where|map)(?:\/|$)/;
const NO_ITEM = 'Only the save flags "where" and "map" have an item. That of a "forEach" is {{memory.record}}.';

/** Undefined if a name may come from data, or from a workflow that moves its instances here. */
const labelNamesOf = oncePerObject(({ definition, steps, context }: CheckedWorkflow): Holds => {
  const saved = steps.flatMap(({ value }) => writesOf(value)).filter(({ location }) => location[0] === 'labels');
  const names = [...Object.keys(objectOf(definition.labels) ?? {}), ...saved.map(({ location }) => location[1])];
  return names.every(isText) && movesTo(definition.id, context.movers ?? []).length === 0 ? names : undefined;
});

function storesOf(workflow: CheckedWorkflow, step: Step): Map<string, Holds> {
  const names = [...new Set(stepKeys(step).map(({ name }) => name))].filter(isText);
  const keys = names.length > 0 ? names : 'This step makes no key. Add one to a "nextStep".';
  const { requestNames, errorSteps, keyDataSteps } = workflow;
  return new Map(
    Object.entries({
      fetched: step.fetch
        ? STORES.fetched.parts
        : 'This step has no fetch. Add one, or read an https action as {{http}}.',
      http: requestNames
        ? [...RESULT_PARTS, ...(workflow.hasResults ? ['result'] : []), ...requestNames]
        : "The workflow has no https action. A fetch's result is {{fetched}}.",
      labels: labelNamesOf(workflow),
      execKeys: keys,
      execUrls: keys,
      key: keyDataSteps.has(step.id) ? undefined : 'No key to this step has "with". Add it to the key.',
      loop: hasRows(step)
        ? STORES.loop.parts
        : 'This step has no "stream" or "forEach". Pass the value on in a "body".',
      error: errorSteps.has(step.id)
        ? STORES.error.parts
        : 'No step names this one in "onError". An error-handler workflow reads {{payload.error}}.',
    } satisfies Partial<Record<StoreName, Holds>>),
  );
}

function lacks(store: string, name: string | null | undefined, names: readonly string[] = []): string | undefined {
  if (typeof name !== 'string' || names.includes(name)) return undefined;
  return `"${store}" holds no ${quoted(name)} here. ${suggest(name, names)}`;
}

function warn({ report }: CheckedWorkflow, placeholder: Placeholder, path: string, reason: string | undefined): void {
  // Another tool's syntax has a warning of its own, which says more.
  if (reason && !habitInPlaceholder(placeholder))
    report.warn('unresolved_placeholder', path, `${placeholder.source} can never resolve. ${reason}`);
}

export function inStep(workflow: CheckedWorkflow, step: Step): Setting {
  const stores = storesOf(workflow, step);
  const readsEmail = takesOnlyEmail(workflow, step);
  return (placeholder, path) => {
    checkBatchRead(workflow, step, placeholder, path);
    if (!workflow.report.takesWarnings) return;
    warn(workflow, placeholder, path, whyUnsaved(workflow, step, placeholder));
    warn(workflow, placeholder, path, whyNotInAnswer(workflow, step, placeholder));
    if (readsEmail) warn(workflow, placeholder, path, whyNotInEmail(placeholder));
    if (placeholder.store === 'item' && !IN_ITEM_FLAG.test(path)) warn(workflow, placeholder, path, NO_ITEM);
    const holds = stores.get(placeholder.store);
    if (holds === undefined || placeholder.optional) return;
    const reason = typeof holds === 'string' ? holds : lacks(placeholder.store, placeholder.path[0], holds);
    warn(workflow, placeholder, path, reason);
  };
}

/** For what is evaluated before an instance exists. */
export function inEarlyPlace({ report }: CheckedWorkflow, place: EarlyPlace): Setting {
  const stores = STORE_NAMES.filter((name) => STORES[name].early?.places.includes(place));
  return ({ source, store }, path) => {
    if (!isStore(store) || stores.includes(store)) return;
    report.error(
      'store_not_available',
      path,
      `${source} can't be read by ${EARLY_PLACES[place]}. Use ${listed(stores)}.`,
    );
  };
}

function missingConstant(constants: Json, path: Placeholder['path']): string | undefined {
  let value = constants;
  for (const [depth, name] of path.entries()) {
    if (name === null) return undefined;
    const inner = walk(value, [name]);
    if (inner === undefined) {
      const remedy = suggest(
        name,
        isObject(value) ? Object.keys(value) : [],
        'Add it to the workflow\'s "store" if it is new.',
      );
      return `${quoted(['store', ...path.slice(0, depth)].join('.'))} has no ${quoted(name)}. ${remedy}`;
    }
    value = inner;
  }
  return undefined;
}

function missingAnywhere({ definition }: CheckedWorkflow, { store, path, optional }: Placeholder): string | undefined {
  if (!isStore(store)) return `There is no store called ${quoted(store)}. ${suggest(store, STORE_NAMES)}`;
  if (store === 'store') return optional ? undefined : missingConstant(definition.store ?? {}, path);
  return store === 'request' ? lacks(store, path[0], STORES.request.parts) : undefined;
}

function checkHabit({ definition, report }: CheckedWorkflow, placeholder: Placeholder, path: string): void {
  const message = habitInPlaceholder(placeholder);
  if (!message) return;
  const isConstant = placeholder.store === 'store' && !missingConstant(definition.store ?? {}, placeholder.path);
  if (!isConstant) report.warn('foreign_syntax', path, message);
}

/** What is wrong with a placeholder wherever in the workflow it stands. */
export function checkRead(workflow: CheckedWorkflow, placeholder: Placeholder, path: string): void {
  if (workflow.report.takesWarnings) checkHabit(workflow, placeholder, path);
  if (placeholder.store === 'CREDENTIAL')
    warn(workflow, placeholder, path, checkCredential(workflow, placeholder, path));
  if (workflow.report.takesWarnings) warn(workflow, placeholder, path, missingAnywhere(workflow, placeholder));
}

export function checkTexts(workflow: CheckedWorkflow, texts: Field[], setting?: Setting): void {
  for (const { value, path, omissible } of texts) {
    for (const { severity, code, message } of checkTemplate(value, omissible))
      workflow.report.add({ severity, code, path, message });
    const habit = workflow.report.takesWarnings && habitInText(value);
    if (habit) workflow.report.warn('foreign_syntax', path, habit);
    for (const placeholder of placeholdersIn(value)) {
      checkRead(workflow, placeholder, path);
      setting?.(placeholder, path);
    }
  }
}
