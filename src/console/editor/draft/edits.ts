// The changes that the editor makes to a draft. Each returns a new one.

import { takes } from '../../../language/actions/index.ts';
import { cloneJson, type Json, type JsonObject } from '../../../language/json/json.ts';
import { pointer } from '../../../language/json/pointer.ts';
import { appendAt, listAt, objectAt, parentOf, setAt, textAt, valueAt } from '../../json/pointers.ts';
import { PARTS } from '../../parts/parts.ts';
import { edgesOf, idOf, type Place, stepPath, stepsById } from '../../parts/steps.ts';

export function pathOf(draft: JsonObject, { step, part }: Place): string {
  return stepPath(draft, step) + part;
}

export function freeStepId(draft: JsonObject, name: string): string {
  const stem =
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join('-') ?? 'step';
  const steps = stepsById(draft);
  let id = stem;
  for (let count = 2; steps.has(id); count++) id = `${stem}-${count}`;
  return id;
}

export function addStep(draft: JsonObject, id: string, name: string): JsonObject {
  return appendAt(draft, '/steps', { id, name, ...PARTS.step.template });
}

/** Pointers to every place that names the step, the last first, so that removing one moves no other. */
export function referencesTo(draft: JsonObject, id: string): string[] {
  const edges = listAt(draft.steps).flatMap((step, index) =>
    edgesOf(objectAt(step)).flatMap(({ to, path }) => (to === id ? [`/steps/${index}${path}`] : [])),
  );
  return [...(draft.initialStep === id ? ['/initialStep'] : []), ...edges].toReversed();
}

/** `path` leads to a target's id. A key goes whole. */
export function removeReference(draft: JsonObject, path: string): JsonObject {
  return setAt(draft, /\/nextStep\/\d+\/id$/.test(path) ? parentOf(path) : path, undefined);
}

export function removePart(draft: JsonObject, place: Place): JsonObject {
  const unlinked = place.part === '' ? referencesTo(draft, place.step).reduce(removeReference, draft) : draft;
  return setAt(unlinked, pathOf(draft, place), undefined);
}

/** What an input at `path` shows. The workflow's own JSON is its properties, without the steps. */
export function shownAt(draft: JsonObject, path: string): Json | undefined {
  return path === '' ? setAt(draft, '/steps', undefined) : valueAt(draft, path);
}

/** Stores what an input at `path` was given. If a step's id changes, all that led to the step still does. */
export function enterAt(draft: JsonObject, path: string, value: Json | undefined): JsonObject {
  if (path === '') return setAt(value, '/steps', draft.steps);
  const changed = setAt(draft, path, value);
  const step = /^(\/steps\/\d+)(?:\/id)?$/.exec(path)?.[1];
  if (!step) return changed;
  const [before, after] = [idOf(valueAt(draft, step)), idOf(valueAt(changed, step))];
  if (before === after) return changed;
  return referencesTo(changed, before).reduce((next, reference) => setAt(next, reference, after), changed);
}

export function indexOf(path: string): number {
  return Number(path.slice(path.lastIndexOf('/') + 1));
}

export function moveItem(draft: JsonObject, path: string, by: number): JsonObject {
  const [list, index] = [listAt(draft, parentOf(path)), indexOf(path)];
  const moved = setAt(draft, parentOf(path), list.toSpliced(index, 1).toSpliced(index + by, 0, list[index] ?? null));
  const first = textAt(draft, '/steps/0/id');
  // With no `initialStep`, reordering the steps would change where the workflow starts.
  return draft.initialStep || first === textAt(moved, '/steps/0/id') ? moved : { ...moved, initialStep: first };
}

export function insertAfter(draft: JsonObject, path: string, item: Json): JsonObject {
  return setAt(draft, parentOf(path), listAt(draft, parentOf(path)).toSpliced(indexOf(path) + 1, 0, cloneJson(item)));
}

/** A key on anything that makes keys, or a port on a `run`. */
export function addEdge(draft: JsonObject, maker: Place, name: string, to: string): JsonObject {
  const path = pathOf(draft, maker);
  if (takes(objectAt(draft, path), 'ports')) return setAt(draft, pointer(path, 'ports', name), to);
  return appendAt(draft, `${path}/nextStep`, { name, id: to });
}

/** Lets the workflow read a credential set, unless it lists the set already. */
export function withSetListed(draft: JsonObject, { id, name }: { id: string | undefined; name: string }): JsonObject {
  const listed = listAt(draft.credentials);
  return listed.some((one) => one === name || one === id) ? draft : { ...draft, credentials: [...listed, name] };
}
