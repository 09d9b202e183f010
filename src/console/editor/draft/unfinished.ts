// Text that was typed into an input and is not in the draft: it can't be read yet, or it would overwrite a change that
// was made meanwhile. It stays with its part wherever that moves, and outlasts the part if that is removed.
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { isWithin, segmentsOf } from '../../../language/json/pointer.ts';
import type { Problem } from '../../../language/validate/validate.ts';
import { listAt, objectAt, parentOf, same, valueAt } from '../../json/pointers.ts';
import type { Fault } from '../../json/typed.ts';
import { type Trace, traceOf } from '../../parts/identity.ts';
import { partHolding } from '../../parts/parts.ts';
import { idOf } from '../../parts/steps.ts';
import { shownAt } from './edits.ts';
import { type Choose, type Clash, merge, preferMine, preferTheirs } from './merge.ts';

/** An input's text, with either its fault or the value that it stands for. */
export type Typed = { label: string; text: string; fault?: Fault; value?: Json };

export type Unfinished = Typed & {
  path: string;
  /** The value from before the edit. */
  from?: Json;
};

/** Text whose part is gone. `seen` is the last draft that had it, and the one that `path` points into. */
type Stranded = Unfinished & { seen: JsonObject };

export type Texts = { unfinished: Unfinished[]; stranded: Stranded[] };

export const UNFINISHED = 'unfinished_text';

/** The pointer to the part that holds a place. Outside the steps, that is the workflow itself. */
export function holderOf(path: string): string {
  const step = /^\/steps\/\d+/.exec(path)?.[0];
  return step ? step + partHolding(path.slice(step.length)) : '';
}

/** Whether the input at `path` is the JSON view of a whole part, and not one input of its form. */
export function isWholePart(path: string): boolean {
  return holderOf(path) === path;
}

/** The properties of the object at `path` that a form must show: those that are set, or have unfinished text. */
export function namesInUse({ draft, unfinished }: Texts & { draft: JsonObject }, path: string): string[] {
  const typed = unfinished
    .filter((one) => isWithin(one.path, path))
    .flatMap((one) => segmentsOf(one.path.slice(path.length))[0] ?? []);
  return [...new Set([...Object.keys(objectAt(draft, path)), ...typed])];
}

/** How many items of its list are equal to the one at `path`, counting itself. */
function copiesOf(draft: JsonObject, path: string): number {
  return listAt(draft, parentOf(path)).filter((item) => same(item, valueAt(draft, path))).length;
}

/**
 * Whether the part at `now` is the removed part that was at `then`. It must be as it was. A duplicate that stood beside
 * it looks the same, so there must also be as many copies of it, and of its condition, as there were.
 */
function hasReturned(seen: JsonObject, then: string, draft: JsonObject, now: string): boolean {
  const conditionOf = (path: string): string => path.replace(/\/actions\/\d+$/, '');
  const keepsCopies = (before: string, after: string): boolean =>
    copiesOf(seen, before) === 1 || copiesOf(draft, after) >= copiesOf(seen, before);
  return (
    same(valueAt(seen, then), valueAt(draft, now)) &&
    keepsCopies(then, now) &&
    keepsCopies(conditionOf(then), conditionOf(now))
  );
}

/** Moves the texts along with a change from `before` to `after`. A stranded one goes back if its part has, as by Undo. */
export function followTexts(texts: Texts, before: JsonObject, after: JsonObject, trace: Trace): Texts {
  if (texts.unfinished.length + texts.stranded.length === 0)
    return { unfinished: texts.unfinished, stranded: texts.stranded };
  const moved: Texts = { unfinished: [], stranded: [] };
  const isFree = (path: string): boolean => !moved.unfinished.some((one) => one.path === path);
  for (const text of texts.unfinished) {
    const path = trace(text.path);
    if (path !== undefined && isFree(path)) moved.unfinished.push({ ...text, path });
    else moved.stranded.push({ ...text, seen: before });
  }
  for (const { seen, ...text } of texts.stranded) {
    const path = traceOf(seen, after)(text.path);
    const isBack = path !== undefined && hasReturned(seen, holderOf(text.path), after, holderOf(path));
    if (isBack && isFree(path)) moved.unfinished.push({ ...text, path });
    else moved.stranded.push({ ...text, seen });
  }
  return moved;
}

/**
 * What to store for finished text, given what its place holds now. The JSON of a whole part takes in changes to its
 * other properties. The input of a form is one value, so any other change to it clashes.
 */
export function settle({ path, from, value }: Unfinished, draft: JsonObject, choose: Choose): Json | undefined {
  const now = shownAt(draft, path);
  if (isWholePart(path)) return merge(from, value, now, choose);
  return same(from, now) || same(value, now) ? value : choose({ path, mine: value, theirs: now });
}

export function overwrites(text: Unfinished, draft: JsonObject): boolean {
  return !same(settle(text, draft, preferMine), settle(text, draft, preferTheirs));
}

export function clashOf(text: Unfinished, draft: JsonObject): Clash {
  return {
    path: text.path.replace(/^\/steps\/\d+/, (step) => `/steps/${idOf(valueAt(draft, step))}`),
    mine: settle(text, draft, preferMine),
    theirs: settle(text, draft, preferTheirs),
  };
}

export function reasonFor({ fault }: Unfinished): string {
  return fault?.message ?? 'This was changed while you were typing. Compare the two, and choose which to keep.';
}

export function problemOf(text: Unfinished): Problem {
  const message = `What you typed in ${text.label} is not applied yet. ${reasonFor(text)}`;
  return { severity: 'error', code: UNFINISHED, path: text.path, message };
}
