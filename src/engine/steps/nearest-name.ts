// Says how far an undefined placeholder got in the real data, and which name there was probably meant.
// It quotes what the author wrote and at most one property's name, and never a value.
import { caught } from '../../language/failure.ts';
import { isObject, type Json, type JsonObject, walk } from '../../language/json/json.ts';
import { nearest, quoted } from '../../language/names.ts';
import type { Lookup } from '../../language/template/scope.ts';
import { isStore, RESULT_PARTS, STORE_NAMES } from '../../language/template/stores.ts';
import { isLiteral, sourceOf } from '../../language/template/syntax.ts';
import { maskKeys } from '../secrets/key-mask.ts';
import type { StepScope } from './scope.ts';

const MOST_NAMES = 500;
const LONGEST_NAME = 80;

/** Listing a large object costs time in step with its size, and every row of a file may fail on the same one. */
const firstNames = new WeakMap<JsonObject, string[]>();

function namesIn(holder: Json): string[] {
  if (!isObject(holder)) return Array.isArray(holder) || typeof holder === 'string' ? ['length'] : [];
  const names = firstNames.get(holder) ?? Object.keys(holder);
  if (names.length <= MOST_NAMES) return names;
  firstNames.set(holder, names.slice(0, MOST_NAMES));
  return namesIn(holder);
}

/** The names that can be read at a path although the value there does not list them. */
function hiddenNames({ run, machine }: StepScope, store: string, path: readonly string[]): string[] {
  if (store === 'memory' && path.length === 1 && path[0] === 'record') return run.loop?.titles ?? [];
  if (path.length > 0 || (store !== 'http' && store !== 'fetched')) return [];
  return [...RESULT_PARTS, ...namesIn(machine.http.value).map((key) => key.replace(/^http\./, ''))];
}

function kindOf(value: Json): string {
  if (Array.isArray(value)) return value.length === 0 ? 'an empty list' : 'a list';
  if (value === null) return 'null';
  if (isObject(value)) return 'an object';
  return typeof value === 'string' ? 'text' : typeof value === 'boolean' ? 'true or false' : 'a number';
}

function didYouMean(name: string | undefined): string {
  return name === undefined ? '' : ` Did you mean ${quoted(name)}?`;
}

function explain(scope: StepScope, { store, written, path, item }: Lookup): string {
  const read = (keys: string[]): Json | undefined => (store === 'item' ? walk(item, keys) : scope.resolve(store, keys));
  if (!isStore(store)) return `There is no store called ${quoted(store)}.${didYouMean(nearest(store, STORE_NAMES))}`;
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const found = path.slice(0, depth);
    const holder = read(found);
    if (holder === undefined) continue;
    const [segment = [], place] = [written[depth], [store, ...written.slice(0, depth).map(sourceOf)].join('.')];
    if (!isLiteral(segment))
      return `${place} is ${kindOf(holder)}, with nothing under what ${sourceOf(segment)} gives.`;
    const names = [...hiddenNames(scope, store, found), ...namesIn(holder)].slice(0, MOST_NAMES);
    const name = nearest(
      sourceOf(segment),
      names.filter(({ length }) => length <= LONGEST_NAME),
    );
    // Data may be filed under a secret.
    const isSafe = name !== undefined && maskKeys(scope.machine.secrets.logMasker.text(name)) === name;
    const meant = isSafe && read([...found, name]) !== undefined ? name : undefined;
    return `${place} is ${kindOf(holder)}, with no ${quoted(sourceOf(segment))}.${didYouMean(meant)}`;
  }
  return `There is nothing in ${store} at this point.`;
}

/** A sentence or two on the scope's undefined placeholder, or none. */
export function nearestName(scope: StepScope): string {
  try {
    return scope.lookup ? explain(scope, scope.lookup) : '';
  } catch (error) {
    // Reading more than the placeholder did may fail, and that must not take the place of the real cause.
    caught(error);
    return '';
  }
}
