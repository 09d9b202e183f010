// Checks a definition against the Zod schema, and puts Zod's issues into the language's own words.

import { z } from 'zod';
import { ACTIONS } from '../actions/index.ts';
import { AUTH_CREDENTIALS } from '../definition/schema/connection.ts';
import { definitionSchema } from '../definition/schema/definition.ts';
import { childOf, choices, type Schema } from '../definition/schema/roles.ts';
import { type Json, plainJson, walk } from '../json/json.ts';
import { pointer } from '../json/pointer.ts';
import { listed, quoted, suggest } from '../names.ts';
import { type Report, TooManyErrors } from './problems.ts';

type Issue = z.core.$ZodIssue;

/** The whole value that is checked, and what it should fit. */
interface Root {
  value: Json;
  schema: z.ZodType;
}

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

function schemasAt(root: Root, path: string[]): Schema[] {
  let schemas: Schema[] = [root.schema];
  for (const [depth, name] of path.entries()) {
    const value = walk(root.value, path.slice(0, depth));
    schemas = schemas.flatMap((schema) => choices(schema, value)).flatMap((schema) => childOf(schema, name) ?? []);
  }
  return schemas;
}

function expectation(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return KINDS[issue.expected] ?? 'a value';
    case 'invalid_value':
      return issue.values.map((value) => JSON.stringify(value)).join(' or ');
    case 'invalid_union':
      return [...new Set(issue.errors.flatMap((issues) => issues.slice(0, 1)).map(expectation))].join(' or ');
    case 'too_small':
      if (issue.origin === 'array') return `a list of at least ${issue.minimum}`;
      return issue.origin === 'string' ? 'filled in' : `${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `${issue.origin === 'array' ? 'a list of ' : ''}at most ${issue.maximum}`;
    case 'invalid_format':
      return issue.format === 'date' ? 'a date such as "2027-01-26"' : 'written differently';
    case 'custom':
      return issue.message;
    default:
      return 'written differently';
  }
}

/** The issues of the branch of a union that the value was meant for: of its type, and with the fewest strange keys. */
function meantBranch(branches: Issue[][], value: Json): Issue[] | undefined {
  const wrongKind = (issue: Issue): boolean => {
    if (issue.path.length > 0) return false;
    if (issue.code === 'invalid_value') return typeof issue.values[0] !== typeof value || typeof value === 'boolean';
    if (issue.code === 'invalid_union') return !meantBranch(issue.errors, value);
    return issue.code === 'invalid_type' && issue.expected !== 'int';
  };
  const strangers = (issues: Issue[]): number =>
    issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : [])).length;
  return branches
    .filter((issues) => !issues.some(wrongKind))
    .sort((one, other) => strangers(one) - strangers(other))[0];
}

function subject(path: string[]): string {
  const name = path.findLast((segment) => !/^\d+$/.test(segment));
  if (name === undefined) return 'A definition';
  return name === path.at(-1) ? quoted(name) : `This item of ${quoted(name)}`;
}

function about(root: Root, path: string[]): string {
  const [schema] = schemasAt(root, path);
  return (schema && z.globalRegistry.get(schema)?.description) ?? '';
}

function reportUnknownKeys(root: Root, path: string[], keys: string[], report: Report): void {
  const schemas = schemasAt(root, path).flatMap((schema) => choices(schema, walk(root.value, path)));
  const names = schemas.flatMap((schema) => (schema instanceof z.ZodObject ? Object.keys(schema.shape) : []));
  const offered = [...new Set(names)].filter(
    (name) => !['created', 'lastUpdated', 'workflowId', 'label'].includes(name),
  );
  const [code, noun] = offered.includes('increment')
    ? ['unknown_flag', 'save flag']
    : ['unknown_property', 'property here'];
  for (const key of keys)
    report.error(code, pointer('', ...path, key), `${quoted(key)} is not a ${noun}. ${suggest(key, offered)}`);
}

function reportUnknownName(path: string[], given: string, names: string[], report: Report): void {
  const [code, noun] = names.some((name) => ACTIONS.has(name))
    ? ['unknown_action', 'an action type']
    : names.includes('==')
      ? ['unknown_operator', 'an operator']
      : ['invalid_value', `allowed for ${subject(path).replace('This', 'this')}`];
  report.error(code, pointer('', ...path), `${quoted(given)} is not ${noun}. ${suggest(given, names)}`);
}

function allowedNames(issue: Issue): string[] {
  if (issue.code === 'invalid_union' && issue.discriminator) {
    return issue.path.at(-2) === 'auth' ? Object.keys(AUTH_CREDENTIALS) : [...ACTIONS.keys()];
  }
  return issue.code === 'invalid_value' ? issue.values.filter((name) => typeof name === 'string') : [];
}

function reportIssue(root: Root, base: string[], issue: Issue, report: Report): void {
  const path = [...base, ...issue.path.map(String)];
  const value = walk(root.value, path);
  const names = allowedNames(issue);
  const branch = issue.code === 'invalid_union' && value !== undefined && meantBranch(issue.errors, value);
  if (branch) {
    for (const inner of branch) reportIssue(root, path, inner, report);
  } else if (issue.code === 'unrecognized_keys') {
    reportUnknownKeys(root, path, issue.keys, report);
  } else if (value === undefined) {
    const help = names.length > 0 ? `Use ${listed(names)}.` : about(root, path);
    report.error('missing_property', pointer('', ...path.slice(0, -1)), `${subject(path)} is missing. ${help}`.trim());
  } else if (names.length > 0 && typeof value === 'string') {
    reportUnknownName(path, value, names, report);
  } else {
    const expected = names.length > 0 ? listed(names) : expectation(issue);
    const code = issue.code === 'invalid_type' || issue.code === 'invalid_union' ? 'invalid_type' : 'invalid_value';
    report.error(code, pointer('', ...path), `${subject(path)} must be ${expected}. ${about(root, path)}`.trim());
  }
}

function issuesOf({ value, schema }: Root): Issue[] {
  try {
    return schema.safeParse(value).error?.issues ?? [];
  } catch (error) {
    // Zod passes issues on as arguments, and some 100,000 of them overflow the stack.
    throw error instanceof RangeError ? new TooManyErrors() : error;
  }
}

export function checkShape(definition: Json, report: Report, schema: z.ZodType = definitionSchema): void {
  const root = { value: plainJson(definition), schema };
  for (const issue of issuesOf(root)) reportIssue(root, [], issue, report);
}
