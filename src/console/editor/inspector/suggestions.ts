// The placeholders that can be read at a place in a draft, each with a word on where it comes from or its last value.

import type { CredentialSet, InstanceView, LogLine } from '../../../api/shapes.ts';
import { writesOf } from '../../../language/definition/reads/fields.ts';
import { initialStepId } from '../../../language/definition/reads/graph.ts';
import { isWithheld } from '../../../language/definition/schema/connection.ts';
import type { Definition, Step } from '../../../language/definition/schema.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../../language/json/json.ts';
import { ATTACHMENT_FIELDS, EMAIL_FIELDS } from '../../../language/messages/received.ts';
import { payloadNames } from '../../../language/pages/page.ts';
import { pathTo } from '../../../language/template/paths.ts';
import { STORES, type StoreName } from '../../../language/template/stores.ts';
import { isBatched } from '../../../language/validate/batches.ts';
import type { Suggestion } from '../../json/placeholder-completion.ts';
import { listAt, objectAt, valueAt } from '../../json/pointers.ts';
import { edgesOf, idOf } from '../../parts/steps.ts';

export interface Sources {
  draft: JsonObject;
  /** Empty for the workflow's own properties. */
  step: JsonObject;
  sets: CredentialSet[];
  /** From the last test. */
  instance?: InstanceView;
  log: LogLine[];
}

const DEPTH = 5;
const KEYS_EACH = 100;

function named(detail: string, ...paths: string[]): Suggestion[] {
  return paths.map((path) => ({ path, detail }));
}

/** These names in a store. By default, those that it always has, or else the store itself. */
function inStore(store: StoreName, names = STORES[store].parts): Suggestion[] {
  return named(STORES[store].description, ...(names?.map((name) => `${store}.${name}`) ?? [store]));
}

/** A value and all within it. Of an array, the first item stands for the rest. */
function pathsIn(path: string, value: Json | undefined, depth = DEPTH): Suggestion[] {
  if (value === undefined) return [];
  const inner = Array.isArray(value) ? Object.entries(value.slice(0, 1)) : isObject(value) ? Object.entries(value) : [];
  const detail = inner.length > 0 ? (Array.isArray(value) ? 'list' : 'object') : stringifyJson(value).slice(0, 40);
  const within = depth === 0 ? [] : inner.slice(0, KEYS_EACH);
  return [{ path, detail }, ...within.flatMap(([key, item]) => pathsIn(pathTo(path, key), item, depth - 1))];
}

/** What a step's actions leave, where its name is known already. */
function leftBy(step: JsonObject): Suggestion[] {
  return writesOf(step as Step).flatMap(({ location, about, parts }) => {
    if (!location.every((name) => typeof name === 'string')) return [];
    const path = location.reduce((whole, name) => pathTo(whole, name));
    return named(about, ...(parts?.map((part) => pathTo(path, part)) ?? [path]));
  });
}

function ofStep(step: JsonObject): Suggestion[] {
  const keys = edgesOf(step).filter(({ path }) => path.includes('/nextStep/'));
  return [
    ...keys.flatMap(({ name }) => [...inStore('execUrls', [`${name}`]), ...inStore('execKeys', [`${name}`])]),
    ...(step.fetch ? inStore('fetched') : []),
    ...(step.stream || step.forEach
      ? [
          ...(isBatched(step) ? named('these rows', 'memory.batch') : named('this row', 'memory.record')),
          ...inStore('loop'),
        ]
      : []),
    ...(writesOf(step as Step).some(({ about }) => about === 'saved') ? inStore('item') : []),
    ...leftBy(step),
  ];
}

function ofPage(page: Json | undefined): Suggestion[] {
  return [...payloadNames(page)].flatMap(([name, about]) => named(about, pathTo('payload', name)));
}

/** What other steps hand to this one. Their `memory` ends with them. */
function fromOthers(draft: JsonObject, step: JsonObject): Suggestion[] {
  return listAt(draft.steps).flatMap((other) => [
    ...leftBy(objectAt(other)).filter(({ path }) => !path.startsWith('memory')),
    ...edgesOf(objectAt(other))
      .filter(({ to }) => to === idOf(step))
      .flatMap(({ kind, path }) =>
        kind === 'error'
          ? inStore('error')
          : [
              ...pathsIn('key', valueAt(other, path.replace(/\/id$/, '/with'))),
              ...ofPage(valueAt(other, path.replace(/\/id$/, '/page'))),
            ],
      ),
  ]);
}

function ofEmail(): Suggestion[] {
  return [
    ...Object.entries(EMAIL_FIELDS).flatMap(([name, about]) => named(about, `payload.${name}`)),
    ...Object.entries(ATTACHMENT_FIELDS).flatMap(([name, about]) => named(about, `payload.attachments.0.${name}`)),
  ];
}

function fromLastTest({ step, instance, log }: Sources): Suggestion[] {
  const logged = log.filter((line) => line.step === idOf(step)).map(({ data }) => objectAt(data));
  const replies = logged.filter((data) => 'status' in data && 'data' in data);
  return [
    ...pathsIn('payload', logged.find((data) => 'payload' in data)?.payload ?? instance?.payload),
    ...pathsIn('instance', instance?.data),
    ...(step.fetch ? pathsIn('fetched.data', replies.shift()?.data) : []),
    ...pathsIn('memory.record', logged.find((data) => 'record' in data)?.record),
    ...pathsIn('http.data', replies.at(-1)?.data),
  ];
}

export function suggestions(sources: Sources): Suggestion[] {
  const { draft, step, sets } = sources;
  const listed = sets.filter(({ id, name }) => listAt(draft.credentials).some((one) => one === id || one === name));
  const all = [
    ...(['payload', 'request', 'instance', 'instanceKey'] as const).flatMap((store) => inStore(store)),
    ...named('when it started', 'instance.instanceCreated'),
    ...named('repeats so far', 'memory.index'),
    ...pathsIn('store', draft.store),
    ...Object.keys(objectAt(draft.labels)).flatMap((name) => inStore('labels', [name])),
    ...listed.flatMap((set) =>
      set.credentials
        .filter((one) => !isWithheld(set.auth, one))
        .flatMap(({ name }) => named(STORES.CREDENTIAL.description, pathTo('CREDENTIAL', set.name, name))),
    ),
    ...(draft.inbox ? ofEmail() : []),
    ...(idOf(step) === initialStepId(draft as Definition) ? ofPage(draft.page) : []),
    ...fromOthers(draft, step),
    ...ofStep(step),
    ...fromLastTest(sources),
  ];
  return [...new Map(all.map((one) => [one.path, one])).values()].filter(({ path }) => path !== '');
}
