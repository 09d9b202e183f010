// Puts together two people's changes to one draft. Undo is the same: a change backward, merged into what is there now.
import { isObject, type Json, type JsonObject, stringifyJson, walk } from '../../../language/json/json.ts';
import { pointer } from '../../../language/json/pointer.ts';
import { same } from '../../json/pointers.ts';
import { isTuple, matchItems } from '../../parts/identity.ts';
import { idOf } from '../../parts/steps.ts';

type Side = Json | undefined;

/** A place that both changed, differently. In `path`, a step goes by its id. */
export interface Clash {
  path: string;
  mine: Side;
  theirs: Side;
}

export type Choose = (clash: Clash) => Side;

export const preferMine: Choose = ({ mine }) => mine;
export const preferTheirs: Choose = ({ theirs }) => theirs;

export function merge(base: Side, mine: Side, theirs: Side, choose: Choose, path = ''): Side {
  if (same(base, theirs) || same(mine, theirs)) return mine;
  if (same(base, mine)) return theirs;
  if (isObject(mine) && isObject(theirs)) return mergeObjects(base, mine, theirs, choose, path);
  const before = base ?? [];
  if (Array.isArray(before) && Array.isArray(mine) && Array.isArray(theirs)) {
    const isReshaped = isTuple(path) && (mine.length !== before.length || theirs.length !== before.length);
    const merged = isReshaped ? undefined : mergeLists(before, mine, theirs, choose, path);
    if (merged) return merged;
  }
  return choose({ path, mine, theirs });
}

/** Lists what clashes. `merged` has my side of each. */
export function tryMerge(base: Side, mine: Side, theirs: Side): { merged: Side; clashes: Clash[] } {
  const clashes: Clash[] = [];
  const merged = merge(base, mine, theirs, (clash) => {
    clashes.push(clash);
    return clash.mine;
  });
  return { merged, clashes };
}

function mergeObjects(base: Side, mine: JsonObject, theirs: JsonObject, choose: Choose, path: string): JsonObject {
  const entries = Object.keys({ ...mine, ...theirs }).flatMap((key) => {
    const value = merge(walk(base, [key]), walk(mine, [key]), walk(theirs, [key]), choose, pointer(path, key));
    return value === undefined ? [] : [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** One side's list. An item goes by its index in the base, or by a name for what was added. */
type Keyed = Map<number | string, Json>;

/**
 * An added item is named by what it holds, so that one which both sides added appears once. That happens when a save
 * reached the server and its answer did not come back.
 */
function keyed(base: Json[], side: Json[], path: string): Keyed {
  const origins = new Map(matchItems(base, side, path).map((to, from) => [to, from]));
  const counts = new Map<string, number>();
  return new Map(
    side.map((item, index) => {
      const from = origins.get(index);
      if (from !== undefined) return [from as number | string, item];
      const name = path === '/steps' ? idOf(item) : stringifyJson(item);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      return [`${counts.get(name)} ${name}`, item];
    }),
  );
}

/** The order of `lead`, with each item that only `other` has put before the one that follows it there. */
function interleave<Key>(lead: Key[], other: Key[]): Key[] {
  const ahead = new Map<Key, Key[]>(lead.map((key) => [key, []]));
  let waiting: Key[] = [];
  for (const key of other) {
    if (ahead.has(key)) {
      ahead.set(key, waiting);
      waiting = [];
    } else waiting.push(key);
  }
  return [...lead.flatMap((key) => [...(ahead.get(key) ?? []), key]), ...waiting];
}

/** Undefined if both have moved items, and differently. */
function mergeOrder(own: Keyed, other: Keyed): (number | string)[] | undefined {
  const kept = (side: Keyed): number[] =>
    [...side.keys()].filter((key) => typeof key === 'number').filter((key) => own.has(key) && other.has(key));
  const isUnmoved = (side: Keyed): boolean => kept(side).every((key, at, all) => key > (all[at - 1] ?? -1));
  if (isUnmoved(own) || same(kept(own), kept(other))) return interleave([...other.keys()], [...own.keys()]);
  return isUnmoved(other) ? interleave([...own.keys()], [...other.keys()]) : undefined;
}

/** Undefined if the lists clash as wholes. */
function mergeLists(base: Json[], mine: Json[], theirs: Json[], choose: Choose, path: string): Json[] | undefined {
  const [own, other] = [keyed(base, mine, path), keyed(base, theirs, path)];
  const order = mergeOrder(own, other);
  if (!order) return undefined;
  const areSteps = path === '/steps';
  // An item that neither has any more may be one that was rewritten past recognition, and both rewritings can't stand.
  const addsAlone = (key: number | string): boolean => typeof key === 'string' && own.has(key) !== other.has(key);
  if (!areSteps && order.some(addsAlone) && base.some((_, at) => !own.has(at) && !other.has(at))) return undefined;
  const itemsBy = (settle: Choose): Json[] =>
    order
      .map((key) => {
        const before = typeof key === 'number' ? base[key] : undefined;
        const name = areSteps ? idOf(before ?? own.get(key) ?? other.get(key)) : key;
        return merge(before, own.get(key), other.get(key), settle, pointer(path, name));
      })
      .filter((item) => item !== undefined);
  const sharesId = (steps: Json[]): boolean => new Set(steps.map(idOf)).size < steps.length;
  if (areSteps && sharesId(itemsBy((clash) => clash.mine ?? clash.theirs))) return undefined;
  return itemsBy(choose);
}
