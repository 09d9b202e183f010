// A `payloadSchema` that is wrong would let anything in or refuse everything, and one that is misspelt checks too little.
import type { Schema, SchemaDraft } from '@cfworker/json-schema';
import { isObject, type Json, type JsonObject, plainJson } from '../json/json.ts';
import { pointer } from '../json/pointer.ts';
import { nearest, quoted } from '../names.ts';
import { FORMATS } from '../payload/formats.ts';
import { draftOf, faultsOf, KEYWORDS } from '../payload/keywords.ts';
import { REFERENCES, References, subschemasOf } from '../payload/references.ts';
import { Report } from './problems.ts';

const CODE = 'invalid_payload_schema';

/** Keywords that nobody expects to check anything. */
const NOTES = [
  ...['title', 'description', 'default', 'examples', 'example', '$comment', '$vocabulary'],
  ...['deprecated', 'readOnly', 'writeOnly'],
];
/** Older drafts ignore whatever stands beside a `$ref`. For these keywords that does no harm. */
const NAMING = ['$ref', '$schema', '$id', 'id', '$defs', 'definitions'];
/** Keywords that only adjust another. */
const PARTNERS = new Map([
  ['then', 'if'],
  ['else', 'if'],
  ['minContains', 'contains'],
  ['maxContains', 'contains'],
]);

/** Why a keyword checks nothing where it is, although JSON Schema allows it there. */
function whyIdle(schema: JsonObject, keyword: string, draft: SchemaDraft): string | undefined {
  const value = schema[keyword];
  if (NOTES.includes(keyword) || NAMING.includes(keyword) || keyword.startsWith('x-')) return undefined;
  if (keyword === 'nullable') return 'Allow null with a list of types, such as ["string", "null"].';
  if (/^content(?:Encoding|MediaType|Schema)$/.test(keyword))
    return 'It only describes the text. Add a "pattern", or "format": "byte" for base64.';
  if (!KEYWORDS.includes(keyword)) {
    const meant = nearest(keyword, [...KEYWORDS, ...NOTES]);
    return `It is not a keyword. ${meant ? `Did you mean ${quoted(meant)}?` : 'Put a property under "properties", and start a note with "x-".'}`;
  }
  if (schema.$ref !== undefined && (draft === '4' || draft === '7'))
    return 'Before 2019-09, whatever stands beside a "$ref" is ignored. Put both in an "allOf".';
  if (keyword === 'format' && !FORMATS.has(value as string) && schema.pattern === undefined)
    return 'This format is not known. Use "minimum" and "maximum".';
  if (keyword === 'additionalItems' && !Array.isArray(schema.items))
    return 'It needs "items" to be a list. After "prefixItems", write "items" in its place.';
  const bound = value === true ? /^exclusive(M..imum)$/.exec(keyword)?.[1]?.toLowerCase() : undefined;
  const partner = bound ?? PARTNERS.get(keyword);
  return partner && schema[partner] === undefined ? `It needs "${partner}" beside it.` : undefined;
}

/** A reference can lead anywhere, also under a name that is no keyword, such as OpenAPI's `components`. */
function pathsIn(value: Json, path: string, paths = new Map<Json, string>()): Map<Json, string> {
  if (!isObject(value) && !Array.isArray(value)) return paths;
  for (const [name, inner] of Object.entries(value)) pathsIn(inner, pointer(path, name), paths);
  return paths.set(value, path);
}

/** Gives the references, unless the schema can't be loaded. */
function load(root: JsonObject, report: Report): References | undefined {
  try {
    return new References(root as Schema);
  } catch (error) {
    report.error(CODE, '', `The schema can't be loaded. Check each "$id" and "$ref". ${(error as Error).message}`);
    return undefined;
  }
}

/** Every schema that is part of the whole or that a reference leads to, with its path. */
function schemasOf(root: JsonObject, report: Report): Map<JsonObject, string> {
  const paths = pathsIn(root, '');
  const references = load(root, report);
  // A loop over a map also visits what is added meanwhile.
  const schemas = new Map([[root, '']]);
  for (const [schema, path] of schemas) {
    for (const [inner, at] of subschemasOf(schema)) {
      if (isObject(inner)) schemas.set(inner, path + at);
      else if (typeof inner !== 'boolean')
        report.error(CODE, path + at, 'A schema is an object, such as {"type": "string"}.');
    }
    for (const keyword of REFERENCES) {
      if (!references || typeof schema[keyword] !== 'string') continue;
      const target = references.follow(schema as Schema, keyword) as Json | undefined;
      if (isObject(target)) schemas.set(target, paths.get(target) as string);
      if (target !== undefined) continue;
      const remedy = 'Put what it names in "$defs"; nothing is downloaded.';
      report.error(CODE, `${path}/${keyword}`, `This reference leads to nothing in the schema. ${remedy}`);
    }
  }
  return schemas;
}

/** The paths of whatever has a schema somewhere inside it. */
function holdersOf(paths: Iterable<string>): Set<string> {
  const holders = new Set(paths);
  for (const path of holders) holders.add(path.slice(0, path.lastIndexOf('/')));
  return holders;
}

/** Its problems' paths start at the schema. */
function checkSchema(given: JsonObject, report: Report): void {
  // A copy, since loading writes to it.
  const root = plainJson(given) as JsonObject;
  const draft = draftOf(root as Schema);
  const schemas = schemasOf(root, report);
  const holders = holdersOf(schemas.values());
  for (const [schema, base] of schemas) {
    const faults = faultsOf(schema, draft);
    for (const { keyword, message } of faults) report.error(CODE, pointer(base, keyword), message);
    for (const keyword of Object.keys(schema)) {
      const path = pointer(base, keyword);
      if (!report.takesWarnings || faults.some((fault) => fault.keyword === keyword)) continue;
      const cause = (KEYWORDS.includes(keyword) || !holders.has(path)) && whyIdle(schema, keyword, draft);
      if (cause) report.warn(CODE, path, `${quoted(keyword)} checks nothing here. ${cause}`);
    }
  }
}

/** An app's schemas are checked in the same way, at their own `base` and under their own `code`. */
export function checkPayloadSchema(given: JsonObject, report: Report, base = '/payloadSchema', code = CODE): void {
  const found = new Report();
  try {
    checkSchema(given, found);
  } finally {
    for (const problem of found.all()) report.add({ ...problem, code, path: base + problem.path });
  }
}
