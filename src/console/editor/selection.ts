import { useEffect, useState } from 'react';
import type { Json, JsonObject } from '../../language/json/json.ts';
import { valueAt } from '../json/pointers.ts';
import { partHolding } from '../parts/parts.ts';
import { type Place, placeOf } from '../parts/steps.ts';
import { toastError } from '../ui/toast.tsx';
import { setQuery, useQueryParam } from '../ui/url.ts';
import type { Editing, EditingState } from './draft/editing.ts';
import { pathOf } from './draft/edits.ts';

function placeIn(definition: JsonObject, step: string | null, part: string | null): Place | null {
  const place = { step: step ?? '', part: partHolding(part ?? '') };
  return place.step && valueAt(definition, pathOf(definition, place)) !== undefined ? place : null;
}

/** The part that the address names, if the definition has it. */
export function useSelection(definition: JsonObject): Place | null {
  return placeIn(definition, useQueryParam('step'), useQueryParam('part'));
}

function follow(place: Place, before: EditingState, { draft, trace }: EditingState): Place | null {
  const path = trace(pathOf(before.draft, place));
  return path === undefined ? null : placeOf(draft, path);
}

/** A part that was removed while it was open, as it last was. */
export interface GonePart {
  place: Place;
  value: Json;
}

/** Keeps the address on the selected part wherever that moves. Gives the part if it is gone. */
export function useFollowedSelection({ store }: Editing): GonePart | undefined {
  const [gone, setGone] = useState<GonePart>();
  useEffect(
    () =>
      store.subscribe((state, before) => {
        if (state.draft === before.draft) return;
        const query = new URLSearchParams(location.search);
        const place = placeIn(before.draft, query.get('step'), query.get('part'));
        if (!place) return;
        const moved = follow(place, before, state);
        if (moved) {
          if (moved.step !== place.step || moved.part !== place.part) setQuery(moved);
          return;
        }
        setGone({ place, value: valueAt(before.draft, pathOf(before.draft, place)) ?? null });
        // Only a removal by someone else needs explaining. It is the one kind of change that leaves the history as it was.
        setQuery({ step: null, part: null, panel: state.past === before.past ? 'gone' : null });
      }),
    [store],
  );
  return gone;
}

/** The part that a dialog is open for, wherever that moves. The dialog closes if it is gone. */
export function useFollowedPlace({ store }: Editing): [Place | null, (place: Place | null) => void] {
  const [place, setPlace] = useState<Place | null>(null);
  useEffect(() => {
    let current = place;
    return store.subscribe((state, before) => {
      if (!current || state.draft === before.draft) return;
      current = follow(current, before, state);
      const moved = current;
      setPlace((open) => open && moved);
      if (!moved) toastError(new Error('Someone else has removed the part that you were adding to.'));
    });
  }, [store, place]);
  return [place, setPlace];
}
