import { createContext, use } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Problem } from '../../api/shapes.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { url } from '../api/client.ts';
import { type Place, placeOf } from '../parts/steps.ts';
import { type QueryChanges, withQuery } from '../ui/url.ts';
import type { DraftSession, DraftState } from './draft/session.ts';

export interface Editor extends DraftState {
  session: DraftSession;
  problems: Problem[];
  /** Opens the dialog that adds a key or port to this part. */
  addKey(maker: Place): void;
  /** Opens the dialog that adds an action to this condition. */
  addAction(entry: Place): void;
}

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = use(EditorContext);
  if (!editor) throw new Error('This belongs inside the editor.');
  return editor;
}

export type Panel = 'properties' | 'triggers' | 'versions' | 'problems' | 'steps';

export function workflowLink(id: string): string {
  return url`/workflows/${id}`;
}

/** Changes what is open beside the graph. From the Logs tab, that goes to the graph. */
export function show(changes: QueryChanges): void {
  const path = location.pathname.replace(/^(\/workflows\/[^/]+)\/logs$/, '$1');
  navigate(withQuery(changes, path), { replace: path === location.pathname });
}

/** What to `show` to open the part that holds `path`, or else `panel` if that is outside the steps. */
export function queryFor(draft: JsonObject, path: string, panel: Panel): QueryChanges {
  const place = placeOf(draft, path);
  return { ...(place ? { ...place, panel: null } : { step: null, part: null, panel }), dialog: null };
}

export function select(place: Place | null): void {
  show({ panel: null, step: place?.step ?? null, part: place?.part ?? null });
}

export function openPanel(panel: Panel | null): void {
  show({ panel, step: null, part: null });
}
