// Checks a workflow's use of an app: that what it names exists, and that `with` fits as far as it is known.

import { isDynamic } from '../definition/schema/common.ts';
import { textsIn } from '../definition/schema/roles.ts';
import { isObject, type Json, type JsonObject, stringifyJson, walk } from '../json/json.ts';
import { isWithin, pointer, segmentsOf } from '../json/pointer.ts';
import { nearest, quoted, suggest } from '../names.ts';
import { problemsAgainst } from '../payload/check.ts';
import type { PayloadProblem } from '../payload/schema.ts';
import { placeholdersIn } from '../template/template.ts';
import type { Report } from '../validate/problems.ts';
import type { CheckedWorkflow } from '../validate/workflow.ts';
import { prepared, propertiesOf, resolved } from './input.ts';
import { splitUse, type UsedOperation } from './uses.ts';

/** Says why a `use` finds nothing. With no apps to look in, it says nothing. */
export function reportUnknownUse(
  { context, report }: CheckedWorkflow,
  use: string,
  kind: 'operation' | 'condition',
  path: string,
): void {
  if (!context.apps) return;
  const [id, name] = splitUse(use);
  const app = context.apps.find((one) => one.id === id);
  if (app) {
    const names = Object.keys(app[`${kind}s`] ?? {});
    const meant = nearest(name, names);
    const uses = names.map((one) => `${id}.${one}`);
    const remedy = meant ? `Did you mean "${id}.${meant}"?` : suggest('', uses, 'Or add it to the app.');
    report.error(`unknown_${kind}`, path, `The app ${quoted(id)} has no ${kind} ${quoted(name)}. ${remedy}`);
    return;
  }
  const remedy = suggest(id, context.appIds ?? context.apps.map((one) => one.id), 'Add the app if it is new.');
  if (context.hasOtherApps) {
    const cause = `No file here has the app ${quoted(id)}, so this is not checked, and works only if the deployment has it.`;
    report.warn('unknown_app', path, `${cause} ${remedy}`);
  } else report.error('unknown_app', path, `There is no app ${quoted(id)}. ${remedy}`);
}

/** The names that `with` may have. Undefined when it may have any. */
export function inputNames({ app, operation }: Omit<UsedOperation, 'use'>): string[] | undefined {
  const { input = {}, ...rest } = operation;
  const schema = resolved(input, input);
  const isOpen = ['patternProperties', 'allOf', 'anyOf', 'oneOf'].some((keyword) => keyword in schema);
  if (isOpen || (schema.additionalProperties ?? false) !== false) return undefined;
  if (schema.properties !== undefined) return Object.keys(propertiesOf(schema));
  const read = placeholdersIn([rest, app.headers ?? null] as Json).filter(({ store }) => store === 'input');
  const names = read.map(({ path: [name] }) => name);
  return names.every((name) => typeof name === 'string') ? [...new Set(names)] : undefined;
}

/** The problems that no value of the placeholders could mend. */
function certainProblems(schema: JsonObject, given: JsonObject): PayloadProblem[] {
  const input = prepared(given, schema, schema);
  const problems = problemsAgainst(schema, input);
  const unknown = textsIn(given, '').filter(({ value }) => isDynamic(value));
  if (unknown.length === 0) return problems;
  const holdsUnknown = (path: string): boolean => unknown.some((text) => isWithin(text.path, path));
  // Which of several schemas applies may depend on a placeholder, and then so does all that they say.
  const open = problems.filter(({ path, message }) => holdsUnknown(path) && /subschema/.test(message));
  const branches = stringifyJson(schema).includes('"if":');
  return problems.filter(({ path, message }) => {
    if (branches || open.some((outer) => isWithin(path, outer.path))) return false;
    return !holdsUnknown(path) || (message.startsWith('Type') && typeof walk(input, segmentsOf(path)) !== 'string');
  });
}

/** `path` is the action's. */
export function checkWith(given: unknown = {}, used: UsedOperation, path: string, report: Report): void {
  if (!isObject(given)) return;
  const { use, operation } = used;
  const names = inputNames(used);
  const strangers = names ? Object.keys(given).filter((name) => !names.includes(name)) : [];
  for (const name of strangers) {
    const remedy = suggest(name, names ?? [], 'Or take it out.');
    report.error('unknown_input', pointer(`${path}/with`, name), `${use} has no input ${quoted(name)}. ${remedy}`);
  }
  const schema = operation.input ?? {};
  for (const problem of certainProblems(schema, given)) {
    const segments = segmentsOf(problem.path);
    const [first = ''] = segments;
    if (strangers.includes(first)) continue;
    const [name, value] = [quoted(segments.join('.')), walk(given, segments)];
    const about = resolved(segments.length === 1 ? walk(propertiesOf(schema), segments) : undefined, schema);
    if (value === undefined && segments.length > 0) {
      const holder = segments.length > 1 ? pointer(`${path}/with`, ...segments.slice(0, -1)) : path;
      const help = typeof about.description === 'string' ? ` ${about.description}` : '';
      report.error('missing_input', holder, `${use} needs ${name} in "with".${help}`);
    } else {
      const options = Array.isArray(about.enum) ? about.enum.filter((option) => typeof option === 'string') : [];
      const misfit = value === '' ? 'It is blank. Give it a value, or take it out.' : problem.message;
      const cause = options.length > 0 && typeof value === 'string' ? suggest(value, options) : misfit;
      const subject = segments.length > 0 ? name : '"with"';
      report.error('invalid_input', `${path}/with${problem.path}`, `${subject} does not fit ${use}. ${cause}`);
    }
  }
}
