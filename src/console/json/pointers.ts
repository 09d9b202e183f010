// Reads and changes JSON of any shape by JSON Pointer, since a draft may hold anything.

import {
  asList,
  asObject,
  cloneJson,
  type Json,
  type JsonObject,
  stringifyJson,
  walk,
} from '../../language/json/json.ts';
import { segmentsOf } from '../../language/json/pointer.ts';

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/'));
}

export function valueAt(root: Json | undefined, path: string): Json | undefined {
  return walk(root, segmentsOf(path));
}

export function objectAt(root: Json | undefined, path = ''): JsonObject {
  return asObject(valueAt(root, path));
}

export function listAt(root: Json | undefined, path = ''): Json[] {
  return asList(valueAt(root, path));
}

/** A pointer to each item of a list. */
export function pointersIn(root: Json, list: string): string[] {
  return listAt(root, list).map((_, index) => `${list}/${index}`);
}

export function textAt(root: Json | undefined, path = ''): string {
  const value = valueAt(root, path);
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : stringifyJson(value);
}

function put(root: Json | undefined, [key, ...rest]: string[], value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const next = put(walk(root, [key]), rest, value);
  if (Array.isArray(root)) return root.toSpliced(Number(key), 1, ...(next === undefined ? [] : [next]));
  const object = objectAt(root);
  if (next !== undefined) return { ...object, [key]: next };
  const { [key]: _removed, ...others } = object;
  return others;
}

/** A copy that shares all that it doesn't change. Undefined removes a property or an item. */
export function setAt(root: Json | undefined, path: string, value: Json | undefined): JsonObject {
  return objectAt(put(root, segmentsOf(path), value));
}

/** Appends a copy, so that two items made from one template can be told apart. */
export function appendAt(root: JsonObject, path: string, item: Json): JsonObject {
  return setAt(root, path, [...listAt(root, path), cloneJson(item)]);
}

export function same(one: Json | undefined, other: Json | undefined): boolean {
  return one === other || (one !== undefined && other !== undefined && stringifyJson(one) === stringifyJson(other));
}
