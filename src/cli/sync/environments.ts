// The `store` values that differ from one deployment to another, which a file beside the workflows lists.

import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { z } from 'zod';
import { Failure } from '../../language/failure.ts';
import { asObject, isObject, type Json, type JsonObject, walk } from '../../language/json/json.ts';
import { pointer } from '../../language/json/pointer.ts';
import { suggest } from '../../language/names.ts';
import type { Api } from '../api.ts';
import { connect, originOf, type RemoteOptions } from '../connect.ts';
import { filesUnder, isWorkflowFile } from '../sources/find.ts';
import { Source } from '../sources/source.ts';

const FILE = 'stepwell.environments.json';

const store = z.record(z.string(), z.custom<Json>()).optional();
const environment = z.strictObject({
  url: z.string().optional(),
  store,
  workflows: z.record(z.string(), z.strictObject({ store })).optional(),
});

export type Environment = z.output<typeof environment>;
export type EnvironmentOptions = RemoteOptions & { env?: string };

/** In this folder, or in the nearest one above it. */
function findFile(folder: string): Source | undefined {
  const path = join(folder, FILE);
  if (existsSync(path)) return new Source(relative('.', path));
  return dirname(folder) === folder ? undefined : findFile(dirname(folder));
}

function objectAt(value: Json | undefined, ...path: string[]): JsonObject {
  return asObject(walk(value, path));
}

/** A misspelt name would leave the workflow's own value in force, which is often that of a sandbox. */
function checkNames(source: Source, name: string, { store: shared = {}, workflows = {} }: Environment): void {
  const drafts = filesUnder(dirname(source.file), isWorkflowFile).map((path) => new Source(path).value);
  const refuse = (path: string[], what: string, known: string[]): never => {
    const message = `No workflow under this folder has ${what}. ${suggest(path.at(-1) as string, known)}`;
    throw source.error(pointer('', name, ...path), 'unknown_property', message);
  };
  const checkStore = (values: JsonObject, stores: JsonObject[], path: string[]): void => {
    const known = stores.flatMap(Object.keys);
    for (const [key, value] of Object.entries(values)) {
      if (!known.includes(key)) refuse([...path, key], `"${key}" here in its store`, known);
      const nested = stores.map((own) => own[key]).filter(isObject);
      if (isObject(value) && nested.some((own) => Object.keys(own).length > 0))
        checkStore(value, nested, [...path, key]);
    }
  };
  checkStore(
    shared,
    drafts.map((draft) => objectAt(draft, 'store')),
    ['store'],
  );
  const ids = drafts.map((draft) => String(walk(draft, ['id'])));
  for (const [id, own] of Object.entries(workflows)) {
    if (!ids.includes(id)) refuse(['workflows', id], `the id "${id}"`, ids);
    checkStore(own.store ?? {}, [objectAt(drafts[ids.indexOf(id)], 'store')], ['workflows', id, 'store']);
  }
}

/** The deployment to talk to, and the values for it. An environment's `url` keeps the two from being mixed up. */
export function connectTo(folder: string, options: EnvironmentOptions): { api: Api; environment: Environment } {
  const { env: name } = options;
  const source = findFile(resolve(folder));
  const all = source?.read(z.record(z.string(), environment), 'An environments file', 'invalid_type') ?? {};
  if (name !== undefined && !source) {
    throw new Failure('not_found', `--env needs a file ${FILE}, in ${resolve(folder)} or a folder above it.`);
  }
  if (name !== undefined && !Object.hasOwn(all, name)) {
    throw new Failure('invalid_option', `${source?.file} has no "${name}". ${suggest(name, Object.keys(all))}`);
  }
  const chosen = (name === undefined ? undefined : all[name]) ?? {};
  if (source && name !== undefined) checkNames(source, name, chosen);
  const api = connect({ ...options, url: options.url || chosen.url });
  const isHere = ({ url }: Environment): boolean => url !== undefined && originOf(url) === api.origin;
  if (chosen.url && !isHere(chosen)) {
    throw new Failure(
      'invalid_option',
      `"${name}" is at ${chosen.url}, not ${api.origin}. Check --url and STEPWELL_URL.`,
    );
  }
  const [meant] = Object.entries(all).find(([, other]) => isHere(other)) ?? [];
  if (meant !== undefined && !isHere(chosen)) {
    throw new Failure('invalid_option', `${api.origin} has values of its own in ${source?.file}. Use --env ${meant}.`);
  }
  return { api, environment: chosen };
}

/** Objects are laid over each other property by property. A property that `own` lacks is for another workflow. */
function laidOver(
  own: JsonObject,
  values: JsonObject,
  choose: (value: Json, path: string[]) => Json,
  path: string[] = [],
): JsonObject {
  const entries = Object.entries(own).map(([key, before]) => {
    const value = walk(values, [key]);
    if (value === undefined) return [key, before];
    const isNested = isObject(before) && isObject(value) && Object.keys(before).length > 0;
    return [key, isNested ? laidOver(before, value, choose, [...path, key]) : choose(value, [...path, key])];
  });
  return Object.fromEntries(entries);
}

function withValues(
  draft: JsonObject,
  id: string,
  { store: shared, workflows }: Environment,
  choose: (value: Json, path: string[]) => Json,
): JsonObject {
  if (!isObject(draft.store)) return draft;
  const layers = [shared ?? {}, objectAt(workflows as Json, id, 'store')];
  return { ...draft, store: layers.reduce((own, values) => laidOver(own, values, choose), draft.store) };
}

/** The draft as it is sent to the environment. */
export function forEnvironment(draft: JsonObject, id: string, values: Environment): JsonObject {
  return withValues(draft, id, values, (value) => value);
}

/** A draft from the environment, with the values that its file has wherever the environment sets one. */
export function fromEnvironment(draft: JsonObject, id: string, values: Environment, file: JsonObject): JsonObject {
  return withValues(draft, id, values, (value, path) => {
    const own = walk(file, ['store', ...path]);
    return own === undefined ? value : own;
  });
}
