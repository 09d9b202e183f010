// Edits and text that the server has not got yet are kept in the browser, under a key for each tab that has some.
import { type JsonObject, parseJson, stringifyJson } from '../../../language/json/json.ts';
import type { Texts } from './unfinished.ts';

export type Unsaved = { base: JsonObject; draft: JsonObject; unanswered?: JsonObject | null };

/** `draft` is the one that the texts point into. */
export type KeptTexts = Texts & { draft: JsonObject };

type Kind = 'unsaved' | 'unfinished';

const TAB = crypto.getRandomValues(new Uint32Array(2)).join('-');
const notKept = new Set<string>();

// The browser lets go of this when the tab is closed or reloaded, or crashes. A page that is not on HTTPS has no locks.
navigator.locks?.request(TAB, () => new Promise(() => {}));

function prefixOf(kind: Kind, workflow: string): string {
  return `stepwell.v1.${kind}:${workflow}:`;
}

function keysOf(kind: Kind, workflow: string): string[] {
  return Object.keys(localStorage).filter((key) => key.startsWith(prefixOf(kind, workflow)));
}

function keep(key: string, value: object | null): void {
  try {
    if (value) localStorage.setItem(key, stringifyJson(value));
    else localStorage.removeItem(key);
    notKept.delete(key);
  } catch {
    notKept.add(key);
  }
  // If the browser's storage is full, the person is asked before leaving.
  window.onbeforeunload = notKept.size > 0 ? (event) => event.preventDefault() : null;
}

function take<Value>(key: string): Value | null {
  const text = localStorage.getItem(key);
  localStorage.removeItem(key);
  return text === null ? null : (parseJson(text) as Value);
}

export function keepUnsaved(workflow: string, unsaved: Unsaved | null): void {
  keep(prefixOf('unsaved', workflow) + TAB, unsaved);
}

export function leftoverKeys(workflow: string): string[] {
  return keysOf('unsaved', workflow);
}

export function takeLeftover(key: string): Unsaved | null {
  return take(key);
}

export function keepTexts(workflow: string, texts: KeptTexts): void {
  keep(prefixOf('unfinished', workflow) + TAB, texts.unfinished.length + texts.stranded.length > 0 ? texts : null);
}

/** The text of a tab that is still open stays with that tab. */
export async function takeTexts(workflow: string): Promise<KeptTexts[]> {
  const locks = (await navigator.locks?.query())?.held ?? [];
  return keysOf('unfinished', workflow)
    .filter((key) => !locks.some(({ name }) => name !== TAB && key.endsWith(`:${name}`)))
    .flatMap((key) => take<KeptTexts>(key) ?? []);
}

export function forgetEdits(workflow: string): void {
  for (const key of [...keysOf('unsaved', workflow), ...keysOf('unfinished', workflow)]) localStorage.removeItem(key);
}
