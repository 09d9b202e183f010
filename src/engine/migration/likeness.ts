// Whether a part of a step is the same in two versions.
import { operationIn } from '../../language/apps/uses.ts';
import { strictlyEqual } from '../../language/conditions/operators.ts';
import { sharedCondition } from '../../language/definition/reads/parts.ts';
import { annotations } from '../../language/definition/schema/common.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../language/json/json.ts';

/** A fetch, stream, forEach, condition or action, and the version that it is in. */
export interface VersionPart {
  definition: Definition;
  value: object | undefined;
}

/**
 * These lists hold further parts of the language, whose notes can be ignored too. Any other value may be data, in which
 * a property called `label` is no note.
 */
const NESTED = ['conditions', 'failWhen', 'nextStep'];

const WORDS = ['title', 'description'];

function isDefault(name: string, value: Json): boolean {
  if (name === 'group') return !value;
  return (name === 'conditionCombiner' && value === '&&') || (NESTED.includes(name) && stringifyJson(value) === '[]');
}

function meaningOf(definition: Definition, value: Json): Json {
  if (!isObject(value)) return value;
  const meaning: JsonObject = {};
  for (const [name, inner] of Object.entries(value)) {
    if (name in annotations || inner === undefined || isDefault(name, inner)) continue;
    meaning[name] =
      NESTED.includes(name) && Array.isArray(inner) ? inner.map((item) => meaningOf(definition, item)) : inner;
  }
  // Publishing has made sure that no shared condition uses itself.
  const shared = value.type === undefined && sharedCondition(definition, value.use as string);
  return shared ? meaningOf(definition, shared.value as JsonObject) : meaning;
}

/** An input's schema counts for its defaults and its checks, and not for its words to people. */
function withoutWords(schema: Json): Json {
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([name, value]) => !(WORDS.includes(name) && typeof value === 'string'));
  return Object.fromEntries(kept.map(([name, value]) => [name, withoutWords(value)]));
}

/** An `app` action with the operation that its version froze: what is sent in `frozen`, and the rest beside it. */
function withOperation(definition: Definition, action: JsonObject): JsonObject {
  const used = action.type === 'app' ? operationIn(definition, action.use) : undefined;
  if (!used) return action;
  const { app, operation } = used;
  const { retry = app.retry, failWhen = app.failWhen, ...request } = operation.request;
  const frozen = [action.baseUrl ?? app.baseUrl, app.headers, request, withoutWords(operation.input ?? null)];
  const result = [operation.result, operation.resultSchema];
  return { retry, failWhen, ...action, frozen, result } as JsonObject;
}

/** What a part does: without its notes or the properties in `ignored`, and with the shared conditions that it uses. */
export function essenceOf({ definition, value }: VersionPart, ignored: readonly string[] = []): JsonObject {
  const essence = meaningOf(definition, withOperation(definition, (value ?? {}) as JsonObject)) as JsonObject;
  for (const name of ignored) delete essence[name];
  return essence;
}

export function isAlike(old: VersionPart, next: VersionPart, ignored?: readonly string[]): boolean {
  return !old.value === !next.value && strictlyEqual(essenceOf(old, ignored), essenceOf(next, ignored));
}

/** Inside a property the order of keys counts too, since a tape holds what was read in the order of reading. */
export function playsAlike(old: VersionPart, next: VersionPart, ignored?: readonly string[]): boolean {
  const [one, other] = [essenceOf(old, ignored), essenceOf(next, ignored)];
  const textOf = (part: JsonObject, name: string): string => stringifyJson([part[name] ?? null]);
  const inOrder = (name: string): boolean => NESTED.includes(name) || textOf(one, name) === textOf(other, name);
  return isAlike(old, next, ignored) && Object.keys(one).every(inOrder);
}
