// What a draft changes against a version, in pieces that can each be taken back.
import { asObject, isObject, type Json, type JsonObject, stringifyJson, walk } from '../json/json.ts';

/** `before` is missing from what was added, and `after` from what was removed. */
export interface Change {
  kind: 'added' | 'removed' | 'changed';
  /**
   * For `order`, `before` and `after` list the ids of the steps that both sides have. A change to an `app` was made to
   * that app, so the draft can't take it back.
   */
  target: 'property' | 'step' | 'order' | 'app';
  /** The property's name, the step's or the app's id, or `steps` for the order. */
  name: string;
  before?: Json;
  after?: Json;
  /** Where a removed step goes back: behind the first of these that the draft has, or else first. */
  follows?: string[];
}

type Steps = Map<string, JsonObject>;

/** Null when a draft's steps can't be told apart by id. They are then compared as one property. */
function stepsById({ steps = [] }: JsonObject): Steps | null {
  if (!Array.isArray(steps)) return null;
  const byId: Steps = new Map();
  for (const step of steps) if (isObject(step) && typeof step.id === 'string') byId.set(step.id, step);
  return byId.size === steps.length ? byId : null;
}

/** The order of keys counts, as it does for save flags and report columns. */
function same(one: Json | undefined, other: Json | undefined): boolean {
  return one === other || (one !== undefined && other !== undefined && stringifyJson(one) === stringifyJson(other));
}

function sameStep(one: JsonObject, other: JsonObject): boolean {
  return Object.keys({ ...one, ...other }).every((name) => same(one[name], other[name]));
}

function changeOf(target: Change['target'], name: string, before: Json | undefined, after: Json | undefined): Change {
  if (before === undefined) return { kind: 'added', target, name, after };
  if (after === undefined) return { kind: 'removed', target, name, before };
  return { kind: 'changed', target, name, before, after };
}

function diffProperties(before: Map<string, Json>, after: Map<string, Json>): Change[] {
  return [...new Set([...after.keys(), ...before.keys()])]
    .filter((name) => !same(before.get(name), after.get(name)))
    .map((name) => changeOf('property', name, before.get(name), after.get(name)));
}

function diffSteps(before: Steps, after: Steps): Change[] {
  const changes: Change[] = [];
  for (const [id, step] of after) {
    const old = before.get(id);
    if (!old || !sameStep(old, step)) changes.push(changeOf('step', id, old, step));
  }
  let follows: string[] = [];
  let kept: string[] = [];
  for (const [id, step] of before) {
    if (after.has(id)) kept = [id];
    else changes.push({ ...changeOf('step', id, step, undefined), follows });
    follows = after.has(id) ? kept : [id, ...kept];
  }
  const oldOrder = [...before.keys()].filter((id) => after.has(id));
  const newOrder = [...after.keys()].filter((id) => before.has(id));
  if (!same(oldOrder, newOrder)) changes.push(changeOf('order', 'steps', oldOrder, newOrder));
  return changes;
}

/** Either side may be a draft with errors. `before` is null for a workflow that was never published. */
export function diffDefinitions(before: unknown, after: unknown): Change[] {
  const [old, draft] = [asObject(before as Json), asObject(after as Json)];
  const [oldSteps, newSteps] = [stepsById(old), stepsById(draft)];
  const [oldProperties, newProperties] = [new Map(Object.entries(old)), new Map(Object.entries(draft))];
  if (!oldSteps || !newSteps) return diffProperties(oldProperties, newProperties);
  oldProperties.delete('steps');
  newProperties.delete('steps');
  return [...diffProperties(oldProperties, newProperties), ...diffSteps(oldSteps, newSteps)];
}

function revertStep(steps: Json[], { name, before, follows = [] }: Change): Json[] {
  const ids = steps.map((step) => walk(step, ['id']));
  const index = ids.indexOf(name);
  if (index >= 0) return before === undefined ? steps.toSpliced(index, 1) : steps.with(index, before);
  if (before === undefined) return steps;
  const behind = follows.map((id) => ids.indexOf(id)).find((found) => found >= 0) ?? -1;
  return steps.toSpliced(behind + 1, 0, before);
}

/** Steps that `order` doesn't list keep their places. */
function revertOrder(steps: Json[], order: Json[]): Json[] {
  const rank = (step: Json): number => order.indexOf(walk(step, ['id']) ?? null);
  const sorted = steps.filter((step) => rank(step) >= 0).sort((one, other) => rank(one) - rank(other));
  return steps.map((step) => (rank(step) >= 0 ? (sorted.shift() ?? step) : step));
}

/** A new draft without that one change. The draft given is left as it is. */
export function revertChange<Draft>(draft: Draft, change: Change): Draft {
  const definition = asObject(draft as Json);
  const { target, name, before } = change;
  if (target === 'app') return draft;
  if (target === 'property') {
    const { [name]: _, ...others } = definition;
    return (before === undefined ? others : { ...definition, [name]: before }) as Draft;
  }
  const steps = Array.isArray(definition.steps) ? definition.steps : [];
  const reverted =
    target === 'step' ? revertStep(steps, change) : revertOrder(steps, Array.isArray(before) ? before : []);
  return { ...definition, steps: reverted } as Draft;
}
