// Turns a description's schemas into ones that stand alone. The result may let through more than the service takes,
// but never less.

import { caught } from '../../language/failure.ts';
import { asList, asObject, isObject, type Json, type JsonObject, setOwn } from '../../language/json/json.ts';
import { faultsOf, TYPES } from '../../language/payload/keywords.ts';
import { type Description, textAt } from './description.ts';

/** How much of one input is checked. Past either, a value is checked for its type alone, which also ends a cycle. */
const DEEPEST = 4;
const MOST_SCHEMAS = 80;
/** For the parts of an `allOf`, which may lead back to it. */
const MOST_PARTS = 100;
const LONGEST_HELP = 300;

const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'minLength', 'maxLength'];
const COPIED = [...BOUNDS, 'minItems', 'maxItems', 'pattern', 'const'];
const FORMATS = ['date', 'date-time', 'email', 'uuid'];

/** The first paragraph, cut to what fits under a field of a form. */
export function helpOf(text: Json | undefined): string {
  const [first = ''] = textAt(text).split(/\n\s*\n/, 1);
  const letters = [...first.replace(/\s+/g, ' ')];
  return letters.length > LONGEST_HELP ? `${letters.slice(0, LONGEST_HELP - 1).join('')}…` : letters.join('');
}

export function hasType(schema: JsonObject, type: string): boolean {
  return [schema.type].flat().includes(type);
}

function valuesOf(schema: JsonObject): JsonObject {
  const isNullable = schema.nullable === true || schema['x-nullable'] === true;
  const types = [schema.type ?? []].flat().filter((type) => TYPES.includes(type as string));
  const allowed = [...new Set(isNullable ? [...types, 'null'] : types)];
  // YAML reads an unquoted 1 or true as no text, also among the choices of a text.
  const isText = types.length === 1 && types[0] === 'string';
  const choices = asList(schema.enum).map((choice) => (isText && choice !== null ? String(choice) : choice));
  return {
    ...(types.length > 0 && { type: allowed.length > 1 ? allowed : (allowed[0] as Json) }),
    ...(choices.length > 0 && { enum: [...new Set(isNullable ? [...choices, null] : choices)] }),
  };
}

function limitsOf(schema: JsonObject): JsonObject {
  const limits = Object.fromEntries(Object.entries(schema).filter(([keyword]) => COPIED.includes(keyword)));
  for (const [bound, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    if (limits[exclusive] === true) limits[exclusive] = limits[bound] ?? null;
  }
  if (FORMATS.includes(schema.format as string)) limits.format = schema.format as string;
  for (const { keyword } of faultsOf(limits, '2020-12')) delete limits[keyword];
  return limits;
}

export class Schemas {
  #left = 0;

  constructor(
    private readonly description: Description,
    private readonly note: (text: string) => void,
  ) {}

  /** One level of a schema, with its reference followed and the parts of its `allOf` put together. */
  flat(given: Json | undefined): JsonObject {
    const parts = [given];
    let merged: JsonObject = {};
    for (const part of parts) {
      const { allOf, ...own } = this.#follow(part);
      if (parts.length < MOST_PARTS) parts.push(...asList(allOf));
      const properties = { ...asObject(merged.properties) };
      for (const [name, inner] of Object.entries(asObject(own.properties))) {
        setOwn(properties, name, Object.hasOwn(properties, name) ? { allOf: [properties[name] ?? {}, inner] } : inner);
      }
      merged = { ...own, ...merged, properties, required: [...asList(merged.required), ...asList(own.required)] };
    }
    return merged;
  }

  /** The properties of a flat schema that a request may hold. */
  fields({ properties, required }: JsonObject): { name: string; schema: JsonObject; required: boolean }[] {
    return Object.entries(asObject(properties))
      .map(([name, inner]) => ({ name, schema: this.flat(inner), required: asList(required).includes(name) }))
      .filter(({ schema }) => schema.readOnly !== true);
  }

  /** It has no `default`: Stepwell would send one, and so overwrite what an update meant to leave alone. */
  forInput(schema: JsonObject): JsonObject {
    this.#left = MOST_SCHEMAS;
    return this.#convert(schema, 0);
  }

  #follow(given: Json | undefined): JsonObject {
    try {
      return this.description.follow(given);
    } catch (error) {
      this.note(`A value is not checked, because ${caught(error).message}.`);
      return {};
    }
  }

  #convert(schema: JsonObject, depth: number): JsonObject {
    const result = { ...valuesOf(schema), ...limitsOf(schema) };
    if (depth >= DEEPEST || --this.#left < 0) return result;
    const inner = (part: Json): JsonObject => this.#convert(this.flat(part), depth + 1);
    const fields = this.fields(schema);
    if (fields.length > 0) {
      result.properties = Object.fromEntries(fields.map((one) => [one.name, this.#convert(one.schema, depth + 1)]));
      const required = fields.filter((one) => one.required).map(({ name }) => name);
      if (required.length > 0) result.required = required;
    }
    if (isObject(schema.items) && schema.prefixItems === undefined) result.items = inner(schema.items);
    // Options that have lost some of their detail may overlap, so `oneOf` becomes `anyOf`.
    const options = asList(schema.anyOf ?? schema.oneOf).map(inner);
    if (options.length > 0 && options.every((option) => Object.keys(option).length > 0)) {
      result.anyOf = schema.nullable === true ? [...options, { type: 'null' }] : options;
    }
    return result;
  }
}
