// Tells which item of a list is which after the list has changed. A definition stores no ids for its conditions, actions
// or other items, so this goes by the objects themselves, then by what they hold. Where it can't tell, an item counts as
// gone, since that is safer than taking its neighbour for it.
import { isObject, type Json, type JsonObject, stringifyJson, walk } from '../../language/json/json.ts';
import { isWithin, pointer, segmentsOf } from '../../language/json/pointer.ts';
import { same, textAt } from '../json/pointers.ts';

/** For each item of the earlier list, its index in the later one. */
export type Matches = (number | undefined)[];

type Pair = [from: number, to: number];

/** With more pairs than this to weigh, changed items are matched only where they stand. */
const MOST_WEIGHED = 400;
const ALIKE_STEPS = 0.75;

/** A saved value is written as a list, but each of its places has a meaning and nothing in it moves. */
export function isTuple(path: string): boolean {
  return /\/actions\/\d+\/store\/\d+$/.test(path);
}

/** From 0 to 1: the share of their words that two values have in common. */
function likeness(one: Json | undefined, other: Json | undefined): number {
  const wordsOf = (value: Json | undefined): Set<string> => new Set(stringifyJson(value).match(/[\p{L}\p{N}]+/gu));
  const [own, others] = [wordsOf(one), wordsOf(other)];
  return [...own].filter((word) => others.has(word)).length / (new Set([...own, ...others]).size || 1);
}

class Matching {
  readonly matches: Matches;
  readonly #taken = new Set<number>();

  constructor(
    readonly before: Json[],
    readonly after: Json[],
  ) {
    this.matches = before.map(() => undefined);
  }

  /** Pairs items that have the same key. Of several with one key, those that have not moved are paired first. */
  byKey(keyOf: (item: Json) => unknown): void {
    const [earlier, later] = [this.before.map(keyOf), this.after.map(keyOf)];
    const agree = (from: number, to: number): boolean => earlier[from] !== undefined && earlier[from] === later[to];
    const growth = later.length - earlier.length;
    for (const at of earlier.keys()) {
      if (agree(at, at)) this.#pair([at, at]);
      else if (growth !== 0) break;
    }
    for (let at = earlier.length - 1; agree(at, at + growth); at--) this.#pair([at, at + growth]);
    const waiting = new Map<unknown, number[]>(later.map((key) => [key, []]));
    for (const to of this.#left().later) waiting.get(later[to])?.push(to);
    for (const from of this.#left().earlier) {
      const to = earlier[from] === undefined ? undefined : waiting.get(earlier[from])?.shift();
      if (to !== undefined) this.#pair([from, to]);
    }
  }

  /** Pairs items that were edited: those that still stand next to the same neighbour, the most alike first. */
  byLikeness(mayBecome: (one: Json | undefined, other: Json | undefined) => boolean): void {
    const { earlier, later } = this.#left();
    const stays = ([from, to]: Pair): boolean => from === to && this.before.length === this.after.length;
    const pairs =
      earlier.length * later.length > MOST_WEIGHED
        ? earlier.map((at): Pair => [at, at]).filter(stays)
        : earlier.flatMap((from) => later.map((to): Pair => [from, to]));
    const weighed = pairs
      .filter(([from, to]) => mayBecome(this.before[from], this.after[to]))
      .map((pair) => ({ pair, score: likeness(this.before[pair[0]], this.after[pair[1]]) }))
      .sort((one, other) => other.score - one.score || Number(stays(other.pair)) - Number(stays(one.pair)));
    const isOpen = (pair: Pair): boolean => this.#isFree(pair) && this.#sharesNeighbour(pair);
    for (const { pair, score } of weighed) {
      if (!isOpen(pair)) continue;
      const isRival = (other: Pair): boolean => (other[0] === pair[0]) !== (other[1] === pair[1]) && isOpen(other);
      if (stays(pair) || !weighed.some((other) => other.score >= score && isRival(other.pair))) this.#pair(pair);
    }
  }

  #isFree([from, to]: Pair): boolean {
    return this.matches[from] === undefined && !this.#taken.has(to);
  }

  #pair(pair: Pair): void {
    if (!this.#isFree(pair)) return;
    this.matches[pair[0]] = pair[1];
    this.#taken.add(pair[1]);
  }

  #left(): { earlier: number[]; later: number[] } {
    return {
      earlier: [...this.before.keys()].filter((from) => this.matches[from] === undefined),
      later: [...this.after.keys()].filter((to) => !this.#taken.has(to)),
    };
  }

  /** Whether the nearest paired item on one side is the same for both. The end of the list counts as one. */
  #sharesNeighbour([from, to]: Pair): boolean {
    return [-1, 1].some((way) => {
      let [earlier, later] = [from + way, to + way];
      while (earlier in this.before && this.matches[earlier] === undefined) earlier += way;
      while (later in this.after && !this.#taken.has(later)) later += way;
      return this.matches[earlier] === (later in this.after ? later : undefined);
    });
  }
}

function isSameKind(one: Json | undefined, other: Json | undefined): boolean {
  return isObject(one) === isObject(other) && same(walk(one, ['type']), walk(other, ['type']));
}

function isRenamedStep(one: Json | undefined, other: Json | undefined): boolean {
  return isObject(one) && isObject(other) && likeness({ ...one, id: '' }, { ...other, id: '' }) >= ALIKE_STEPS;
}

/** `path` is that of the list in the definition. */
export function matchItems(before: Json[], after: Json[], path: string): Matches {
  const matching = new Matching(before, after);
  const areSteps = path === '/steps';
  matching.byKey((item) => item);
  if (areSteps) matching.byKey((step) => textAt(step, '/id') || undefined);
  matching.byKey((item) => stringifyJson(item));
  if (!areSteps)
    matching.byKey((item) => (textAt(item, '/name') ? textAt(item, '/type') + textAt(item, '/name') : undefined));
  matching.byLikeness(areSteps ? isRenamedStep : isSameKind);
  return matching.matches;
}

/** Where a place is after a change, or undefined if it is gone. */
export type Trace = (path: string) => string | undefined;

/** `edited` is a place that is known to have been changed where it stands, however little of it is left. */
export function traceOf(before: JsonObject, after: JsonObject, edited = ''): Trace {
  const matched = new Map<string, Matches>();
  return (path) => {
    let [earlier, later]: (Json | undefined)[] = [before, after];
    let [from, to] = ['', ''];
    for (const segment of segmentsOf(path)) {
      if (earlier !== undefined && later === undefined) return undefined;
      let next: string | number | undefined = segment;
      const mayMove = earlier !== later && !isTuple(from) && !isWithin(edited, pointer(from, segment));
      if (mayMove && Array.isArray(earlier)) {
        if (!matched.has(from)) matched.set(from, matchItems(earlier, Array.isArray(later) ? later : [], from));
        next = matched.get(from)?.[Number(segment)];
      }
      if (next === undefined) return undefined;
      [earlier, later] = [walk(earlier, [segment]), walk(later, [String(next)])];
      [from, to] = [pointer(from, segment), pointer(to, next)];
    }
    // A property that is not set still has its input, but a part that is not set has none.
    return later === undefined && /^\/steps\/\d+\/(fetch|stream|forEach)$/.test(to) ? undefined : to;
  };
}
