// Lists a description's operations, and picks those that were asked for.

import { caught, Failure } from '../../language/failure.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { asList, asObject } from '../../language/json/json.ts';
import { suggest } from '../../language/names.ts';
import { type Description, textAt } from './description.ts';

const VERBS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'];
/** Leaves room for a number, within the 64 characters of a name. */
const LONGEST_NAME = 58;

export interface Endpoint {
  /** What the app calls it. It does not depend on which others are chosen. */
  name: string;
  verb: string;
  path: string;
  tags: string[];
  /** What the description says of the path, and of this verb on it. */
  item: JsonObject;
  operation: JsonObject;
}

export interface Choice {
  tag?: string[];
  operation?: string[];
}

export function wordsOf(text: string): string[] {
  return (
    text
      .normalize('NFD')
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]+/gi) ?? []
  );
}

/** Adds a number if the name is taken, and takes it. */
export function unique(name: string, taken: Set<string>): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}${number}`;
  taken.add(free);
  return free;
}

function camelCase(text: string): string {
  return wordsOf(text)
    .map((word, at) => (at === 0 ? word.charAt(0).toLowerCase() : word.charAt(0).toUpperCase()) + word.slice(1))
    .join('')
    .slice(0, LONGEST_NAME);
}

export function endpointsOf(description: Description, note: (text: string) => void): Endpoint[] {
  const taken = new Set<string>();
  const itemOf = (path: string, given: JsonObject[string]): JsonObject => {
    try {
      return description.follow(given);
    } catch (error) {
      note(`${path} is left out, because ${caught(error).message}.`);
      return {};
    }
  };
  return Object.entries(asObject(description.root.paths)).flatMap(([path, given]) => {
    const item = path.startsWith('x-') ? {} : itemOf(path, given);
    return Object.keys(item)
      .filter((verb) => VERBS.includes(verb))
      .map((verb) => {
        const operation = asObject(item[verb]);
        const name = unique(camelCase(textAt(operation.operationId)) || camelCase(`${verb} ${path}`), taken);
        return { name, verb: verb.toUpperCase(), path, tags: asList(operation.tags).map(textAt), item, operation };
      });
  });
}

/** With no choice, all of them. */
export function chosen(endpoints: Endpoint[], { tag = [], operation = [] }: Choice): Endpoint[] {
  if (tag.length + operation.length === 0) return endpoints;
  const matching = (kind: string, wanted: string, namesOf: (endpoint: Endpoint) => string[]): Endpoint[] => {
    const found = endpoints.filter((one) => namesOf(one).some((name) => name.toLowerCase() === wanted.toLowerCase()));
    if (found.length > 0) return found;
    const remedy = suggest(wanted, [...new Set(endpoints.flatMap(namesOf))].filter(Boolean), 'Add --list to see them.');
    throw new Failure('not_found', `The description has no ${kind} "${wanted}". ${remedy}`);
  };
  const picked = new Set([
    ...tag.flatMap((wanted) => matching('tag', wanted, (one) => one.tags)),
    ...operation.flatMap((wanted) =>
      matching('operation', wanted, (one) => [one.name, textAt(one.operation.operationId)]),
    ),
  ]);
  return endpoints.filter((one) => picked.has(one));
}
