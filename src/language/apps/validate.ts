// Reports every problem of an app. An app with an error is never stored, so whatever reads one can trust its shape.

import { entriesOf, objectsIn } from '../definition/reads/parts.ts';
import { isOmissible, textsIn } from '../definition/schema/roles.ts';
import type { RequestDefinition } from '../definition/schema.ts';
import { exceedsNesting, isObject, type Json, type JsonObject, stringifyJson, walk } from '../json/json.ts';
import { pointer, segmentsOf } from '../json/pointer.ts';
import { LIMITS } from '../limits.ts';
import { listed, quoted, suggest } from '../names.ts';
import { RESULT_PARTS } from '../template/stores.ts';
import { checkTemplate, placeholdersIn } from '../template/template.ts';
import { checkComparison, checkSharedConditions } from '../validate/conditions.ts';
import { checkPayloadSchema } from '../validate/payload-schema.ts';
import { type Problem, Report, TooManyErrors } from '../validate/problems.ts';
import { checkHeaders, checkMessage, checkRetry } from '../validate/requests.ts';
import { checkShape } from '../validate/shape.ts';
import { inputNames } from './check-use.ts';
import { typesOf } from './input.ts';
import { APP_NAME, type App, type AppOperation, appSchema } from './schema.ts';
import { splitUse } from './uses.ts';

/** What the templates in one place may read. Undefined `names` allows any input. */
interface Readable {
  stores: string[];
  names?: string[] | undefined;
}

function checkTemplates(app: App, path: string, { stores, names }: Readable, report: Report): void {
  for (const { value, path: at } of textsIn(walk(app as Json, segmentsOf(path)), path)) {
    const problems = checkTemplate(value, isOmissible(appSchema, segmentsOf(at)), true);
    for (const problem of problems) report.add({ ...problem, path: at });
    if (problems.some(({ severity }) => severity === 'error')) continue;
    for (const { source, store, path: read } of placeholdersIn(value)) {
      const [name] = read;
      if (!stores.includes(store)) {
        const remedy = 'Make it an input, which the action gives in "with". A token belongs in a connection.';
        const cause = stores.length > 0 ? `Here an app reads only ${listed(stores)}.` : 'This is never filled in.';
        report.error(
          'store_not_available',
          at,
          `${source} can't be read. ${cause} ${stores.length ? remedy : ''}`.trim(),
        );
      } else if (typeof name === 'string') {
        const known = store === 'http' ? RESULT_PARTS : names;
        if (!known || known.includes(name)) continue;
        const remedy = suggest(name, known, store === 'input' ? 'Add it to the "properties" of "input".' : '');
        report.error('unresolved_placeholder', at, `${source} can never resolve. ${remedy}`);
      }
    }
  }
}

function checkBaseUrl({ baseUrl }: App, report: Report): void {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !/[{}]/.test(baseUrl)) return;
  const remedy = 'Write one such as "https://api.example.com/v1". An action can give another in its own "baseUrl".';
  report.error('invalid_url', '/baseUrl', `"baseUrl" must be a whole URL, with no login or placeholder. ${remedy}`);
}

function checkName(name: string, path: string, report: Report): void {
  if (APP_NAME.test(name)) return;
  report.error('invalid_value', path, `${quoted(name)} can't be a name. Use up to 64 letters, digits, "_" and "-".`);
}

function checkFailWhen(app: App, path: string, names: Readable['names'], report: Report): void {
  for (const comparison of objectsIn(walk(app as Json, segmentsOf(path)) as App['failWhen'], path)) {
    checkComparison(comparison, report);
    for (const part of ['value1', 'operator', 'value2']) {
      checkTemplates(app, `${comparison.path}/${part}`, { stores: ['http', 'input'], names }, report);
    }
  }
}

function checkInput(input: JsonObject, path: string, report: Report): void {
  checkPayloadSchema(input, report, path, 'invalid_schema');
  const types = typesOf(input);
  if (types.length === 0 || types.includes('object')) return;
  report.error('invalid_schema', path, '"with" is always an object. Give "type": "object", and list its "properties".');
}

function checkOperation(app: App, operation: AppOperation, path: string, report: Report): void {
  const { input, request, resultSchema } = operation;
  const at = `${path}/request`;
  const names = inputNames({ app, operation });
  if (input) checkInput(input, `${path}/input`, report);
  if (/^\s*(?:[a-z][a-z\d+.-]*:)?\/\//i.test(request.url)) {
    const remedy = 'Put the host in "baseUrl", and keep only what follows it, such as "/messages".';
    report.error('invalid_url', `${at}/url`, `An operation's "url" is a path under "baseUrl". ${remedy}`);
  }
  checkMessage(request as RequestDefinition, at, report);
  checkRetry(request.retry, at, report, true);
  for (const name of Object.keys(request).filter((one) => one !== 'failWhen')) {
    checkTemplates(app, `${at}/${name}`, { stores: name === 'retry' ? [] : ['input'], names }, report);
  }
  checkFailWhen(app, `${at}/failWhen`, names, report);
  for (const name of ['result', 'resultSchema']) {
    checkTemplates(app, `${path}/${name}`, { stores: ['http', 'input'], names }, report);
  }
  if (isObject(resultSchema) && placeholdersIn(resultSchema).length === 0) {
    checkPayloadSchema(resultSchema, report, `${path}/resultSchema`, 'invalid_schema');
  }
}

/** They are checked as a workflow's own are, but for what only a workflow can know, such as its constants. */
function checkConditions({ name, conditions }: App, report: Report): void {
  for (const [one, condition] of entriesOf(conditions)) {
    checkName(one, pointer('/conditions', one), report);
    for (const { value, path } of objectsIn(condition.conditions, pointer('/conditions', one, 'conditions'))) {
      if (!('use' in value) || !value.use.includes('.')) continue;
      const message = `An app uses only its own conditions, by their bare names, such as ${quoted(splitUse(value.use)[1])}.`;
      report.error('unknown_condition', `${path}/use`, message);
    }
  }
  const inner = new Report();
  const around = { context: {}, steps: [], requestNames: null, errorSteps: new Set<string>() };
  checkSharedConditions({ ...around, keyDataSteps: new Set(), definition: { name, conditions }, report: inner });
  for (const problem of inner.all()) {
    const needsWorkflow = problem.code === 'credential_not_listed' || /^\{\{\s*store\b/.test(problem.message);
    if (!needsWorkflow) report.add({ ...problem, message: problem.message.replace("workflow's", "app's") });
  }
}

function check(given: Json, report: Report): void {
  checkShape(given, report, appSchema);
  if (report.all().length > 0) return;
  const app = given as App;
  checkBaseUrl(app, report);
  checkHeaders(app.headers, '/headers', report);
  checkTemplates(app, '/headers', { stores: ['input'] }, report);
  checkRetry(app.retry, '', report, true);
  checkTemplates(app, '/retry', { stores: [] }, report);
  checkFailWhen(app, '/failWhen', undefined, report);
  for (const [name, operation] of Object.entries(app.operations)) {
    checkName(name, pointer('/operations', name), report);
    checkOperation(app, operation, pointer('/operations', name), report);
  }
  checkConditions(app, report);
}

/** Takes any JSON. Errors come before warnings. */
export function validateApp(given: Json): Problem[] {
  const report = new Report();
  if (exceedsNesting(given, LIMITS.nesting)) {
    report.error(
      'too_large',
      '',
      `The app is nested more than ${LIMITS.nesting} levels deep. Flatten its deepest value.`,
    );
  } else if (new TextEncoder().encode(stringifyJson(given)).length > LIMITS.definitionBytes) {
    report.error('too_large', '', 'The app is over the limit of 1 MiB. Split its operations between two apps.');
  } else {
    try {
      check(given, report);
    } catch (error) {
      if (!(error instanceof TooManyErrors)) throw error;
      const message = 'There are too many errors to list. Check that this is an app, and mend these first.';
      return [{ severity: 'error', code: 'too_many_errors', path: '', message }, ...report.all()];
    }
  }
  return report.all();
}
