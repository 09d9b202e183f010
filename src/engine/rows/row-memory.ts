// What rows that overlap see of their step's memory.
//
// They share it, so a sum or a list grows by each row. But a value that a row has saved for itself, before a request,
// must be the same after it, whatever other rows have saved there meanwhile. So a row notes such values when it stops,
// and puts them back for as long as it runs again. Only one row runs at any moment.
import { Failure } from '../../language/failure.ts';
import type { SaveEntry } from '../../language/functions/save-flags.ts';
import { cloneJson, isObject, type Json, walk } from '../../language/json/json.ts';
import type { Machine } from '../state/machine.ts';
import type { OwnValue, Run } from '../state/state.ts';
import { editFor } from '../storage/save-edit.ts';
import { sizeOf } from '../storage/size.ts';

interface Place extends OwnValue {
  /** What the other rows see there, while the row's own value stands in for it. */
  hidden?: { value: Json | undefined };
}

function startsWith(path: readonly string[], start: readonly string[]): boolean {
  return start.every((key, at) => path[at] === key);
}

export class RowMemory {
  private places: Place[];

  constructor(
    private readonly machine: Machine,
    private readonly row: Run,
    private readonly step: Run,
  ) {
    this.places = (row.locals.value.own ?? []).map((own) => ({ ...own }));
    for (const place of this.places) {
      // If this row was the last to set the value, any change since then has built on it, as when the first row begins
      // a sum and others add to it. So it stays as it is.
      if (!place.isTally && this.isLastToSet(place)) continue;
      place.hidden = { value: walk(step.memory.value, place.path) };
      this.put(place.path, place.value === undefined ? undefined : cloneJson(place.value));
    }
  }

  /** The row is about to work out a value and save it at `path`. */
  saving(path: string[], { mode, readsItself }: Pick<SaveEntry, 'mode' | 'readsItself'>): void {
    const holder = this.places.find((place) => startsWith(path, place.path));
    if (holder && !holder.isTally) {
      if (holder.hidden) this.claim(holder);
      holder.hidden = undefined;
      return;
    }
    // A tally goes on from what all the rows have made of it.
    if (holder?.hidden) this.put(holder.path, holder.hidden.value);
    for (const place of this.places) if (startsWith(place.path, path)) this.disclaim(place);
    this.places = this.places.filter((place) => place !== holder && !startsWith(place.path, path));
    if (mode === 'push' || mode === 'spread') return;
    const place: Place = { path, isTally: mode === 'increment' || readsItself || undefined };
    this.places.push(place);
    if (!place.isTally) this.claim(place);
  }

  /** The row stops, for now or, if it has `ended`, for good. */
  putAway(ended: boolean): void {
    const own: OwnValue[] = [];
    const memory = this.step.memory.value;
    for (const place of this.places) {
      const { path, isTally, hidden } = place;
      const value = walk(memory, path);
      // Two kinds of value are not kept for the row. An item of a list is one, since its index means another item once
      // other rows have changed the list. A tally that is a list or an object is the other, since it may be large.
      const isShared =
        !isObject(walk(memory, path.slice(0, -1))) || (isTally && (isObject(value) || Array.isArray(value)));
      if (ended || isShared) this.disclaim(place);
      else own.push({ path, isTally, value: value === undefined ? undefined : cloneJson(value) });
      if (hidden) this.put(path, hidden.value);
    }
    this.machine.spend(2 * sizeOf(own as unknown as Json));
    this.row.locals.set('own', own.length > 0 ? own : undefined);
  }

  private isLastToSet({ path }: Place): boolean {
    return this.step.locals.value.setters?.[JSON.stringify(path)] === this.row.id;
  }

  private claim({ path }: Place): void {
    const { locals } = this.step;
    if (!locals.value.setters) locals.set('setters', {});
    locals.apply(['set', ['setters'], JSON.stringify(path), this.row.id]);
  }

  private disclaim(place: Place): void {
    if (this.isLastToSet(place)) this.step.locals.apply(['set', ['setters'], JSON.stringify(place.path)]);
  }

  private put(path: string[], value: Json | undefined): void {
    const { memory } = this.step;
    try {
      const edit = editFor(memory.value, ['memory', ...path], value === undefined ? 'remove' : 'set', value ?? null);
      if (edit) memory.apply(edit);
    } catch (error) {
      // Another row has put text or a number where the object was, so there is no such place any more.
      if (!(error instanceof Failure)) throw error;
    }
  }
}
