// What a schema's keywords must hold. A schema that breaks these rules can't be published, and if an earlier release
// published it, a value that meets the broken part is refused.
import { type Schema, type SchemaDraft, schemaKeyword } from '@cfworker/json-schema';
import { isObject, type Json, type JsonObject } from '../json/json.ts';
import { quoted, suggest } from '../names.ts';
import { FORMATS } from './formats.ts';
import { compileSchemaPattern } from './patterns.ts';
import { REFERENCES } from './references.ts';

const RE2 = 'with no lookahead, lookbehind, backreference or count over 1,000';
export const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

interface Rule {
  keywords: string[];
  expected: string;
  fits(value: Json, draft: SchemaDraft): boolean;
}

function isTextList(value: Json): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function isPattern(value: Json): boolean {
  try {
    return typeof value === 'string' && Boolean(compileSchemaPattern(value));
  } catch {
    return false;
  }
}

const RULES: Rule[] = [
  {
    keywords: [
      ...['minimum', 'maximum', 'multipleOf', 'minLength', 'maxLength'],
      ...['minItems', 'maxItems', 'minContains', 'maxContains', 'minProperties', 'maxProperties'],
    ],
    expected: 'a number',
    fits: (value) => typeof value === 'number',
  },
  {
    keywords: [...REFERENCES, '$id', '$schema', '$anchor', '$dynamicAnchor', 'format'],
    expected: 'text',
    fits: (value) => typeof value === 'string',
  },
  {
    keywords: ['exclusiveMinimum', 'exclusiveMaximum'],
    expected: 'a number, or true or false where "$schema" names draft-04',
    fits: (value, draft) => typeof value === 'number' || (draft === '4' && typeof value === 'boolean'),
  },
  { keywords: ['required'], expected: 'a list of property names', fits: isTextList },
  { keywords: ['enum', 'allOf', 'anyOf', 'oneOf', 'prefixItems'], expected: 'a list', fits: Array.isArray },
  { keywords: ['uniqueItems'], expected: 'true or false', fits: (value) => typeof value === 'boolean' },
  { keywords: ['pattern'], expected: `a regular expression ${RE2}`, fits: isPattern },
  {
    keywords: ['properties', '$defs', 'definitions', 'dependentSchemas'],
    expected: 'an object of schemas',
    fits: isObject,
  },
  {
    keywords: ['patternProperties'],
    expected: `an object whose keys are regular expressions ${RE2}`,
    fits: (value) => isObject(value) && Object.keys(value).every(isPattern),
  },
  {
    keywords: ['dependencies'],
    expected: 'an object of schemas, or of lists of property names',
    fits: (value) => isObject(value) && Object.values(value).every((one) => !Array.isArray(one) || isTextList(one)),
  },
  {
    keywords: ['dependentRequired'],
    expected: 'an object of lists of property names',
    fits: (value) => isObject(value) && Object.values(value).every(isTextList),
  },
];

/** The keywords of the drafts before 4, each with what took its place. */
const RETIRED = new Map(
  Object.entries({
    ...{ extends: 'allOf', disallow: 'not', divisibleBy: 'multipleOf', maxDecimal: 'multipleOf' },
    ...{ requires: 'dependentRequired', minimumCanEqual: 'exclusiveMinimum', maximumCanEqual: 'exclusiveMaximum' },
  }),
);

const RULE_OF = new Map(RULES.flatMap((rule) => rule.keywords.map((keyword) => [keyword, rule])));

/** The keywords that are enforced, with those that references use. */
export const KEYWORDS = ['type', 'const', 'id', '$recursiveAnchor', ...RULE_OF.keys(), ...Object.keys(schemaKeyword)];

export function draftOf({ $schema }: Schema): SchemaDraft {
  const address = String($schema);
  if (address.includes('draft-04')) return '4';
  if (/draft-0[67]/.test(address)) return '7';
  return address.includes('2019-09') ? '2019-09' : '2020-12';
}

function typesOf({ type = TYPES }: JsonObject): Json[] {
  return Array.isArray(type) ? type : [type];
}

/** Generators of schemas write formats of their own, beside a `pattern` that does the checking or on a number. */
function needsItsFormat(schema: JsonObject): boolean {
  return schema.pattern === undefined && typesOf(schema).includes('string');
}

function faultsOfKeyword(schema: JsonObject, keyword: string, draft: SchemaDraft): string[] {
  const value = schema[keyword] as Json;
  const [rule, successor] = [RULE_OF.get(keyword), RETIRED.get(keyword)];
  if (rule && !rule.fits(value, draft)) return [`${quoted(keyword)} must be ${rule.expected}.`];
  if (successor) return [`${quoted(keyword)} is from before draft 4, and can't be enforced. Use "${successor}".`];
  if (keyword === 'format' && !FORMATS.has(value as string) && needsItsFormat(schema)) {
    const remedy = `${suggest(value as string, [...FORMATS.keys()])} Or describe the text with a "pattern".`;
    return [`${quoted(value as string)} is not a format that can be enforced. ${remedy}`];
  }
  if (keyword !== 'type') return [];
  return typesOf(schema)
    .filter((type) => !TYPES.includes(type as string))
    .map((type) => `${JSON.stringify(type)} is not a type. ${suggest(typeof type === 'string' ? type : '', TYPES)}`);
}

/** The keywords of one schema that can't be enforced, each with a message for its author. */
export function faultsOf(schema: JsonObject, draft: SchemaDraft): { keyword: string; message: string }[] {
  return Object.keys(schema).flatMap((keyword) =>
    faultsOfKeyword(schema, keyword, draft).map((message) => ({ keyword, message })),
  );
}
