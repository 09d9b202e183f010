import type { Problem } from '../../../api/shapes.ts';
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { isWithin } from '../../../language/json/pointer.ts';
import { setAt, valueAt } from '../../json/pointers.ts';
import { toastError } from '../../ui/toast.tsx';
import { useEditor } from '../context.ts';
import { UNFINISHED } from '../draft/unfinished.ts';

export interface Binding {
  value: Json | undefined;
  set(next: Json | undefined): void;
  /** Their paths start at the value. Unfinished text is not among them, since its input says so itself. */
  problems: Problem[];
}

export function problemsUnder(problems: Problem[], path: string): Problem[] {
  return problems
    .filter((one) => one.code !== UNFINISHED && isWithin(one.path, path))
    .map((one) => ({ ...one, path: one.path.slice(path.length) }));
}

/** Ties an input to a place in the draft. */
export function useBinding(path: string): Binding {
  const { session, draft, problems } = useEditor();
  return {
    value: valueAt(draft, path),
    set: (next) => session.edit((current) => setAt(current, path, next), path),
    problems: problemsUnder(problems, path),
  };
}

/** For an edit that is made after a call to the server, during which another editor may move or remove its place. */
export function useLateEdit(path: string): (change: (draft: JsonObject, path: string) => JsonObject) => void {
  const { session } = useEditor();
  const key = session.keyOf(path);
  return (change) => {
    if (!session.editAt(key, change))
      toastError(new Error('Someone else has removed the part that you were filling in.'));
  };
}
