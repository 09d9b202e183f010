import { descriptorOf } from '../actions/index.ts';
import { actionPart, failWhenOf, sourcesOf, templatesOf } from '../definition/reads/fields.ts';
import { actionsOf, objectOf, objectsIn, type Placed } from '../definition/reads/parts.ts';
import { isDynamic } from '../definition/schema/common.ts';
import { type Described, fieldsOf } from '../definition/schema/roles.ts';
import type { ForEachDefinition, Step, StreamDefinition } from '../definition/schema.ts';
import { quoted } from '../names.ts';
import { checkAction } from './actions.ts';
import { checkBatchActions } from './batches.ts';
import { checkCondition, checkGroups } from './conditions.ts';
import { checkAuth } from './connections.ts';
import { checkLastPass } from './last-row.ts';
import { checkTexts, inStep, type Setting } from './placeholders.ts';
import type { Report } from './problems.ts';
import { checkEncoding, checkHeaders, checkRequest, checkRetry, checkUrl } from './requests.ts';
import { type CheckedWorkflow, isConstant } from './workflow.ts';

function checkOneOf<Part>(
  part: Part,
  [one, other]: [keyof Part & string, keyof Part & string],
  path: string,
  report: Report,
): void {
  if (part[one] === undefined && part[other] === undefined) {
    report.error('missing_property', path, `This needs "${one}" or "${other}". Add one.`);
  } else if (part[one] !== undefined && part[other] !== undefined) {
    report.error('conflicting_properties', `${path}/${other}`, `"${other}" takes the place of "${one}". Keep one.`);
  }
}

const NOT_FOR_JSON = ['sheet', 'delimiter', 'headerIndex', 'decimalComma', 'totalsRow', 'includeEmpty'] as const;
const NOT_FOR_TYPE = new Map<string, readonly (keyof StreamDefinition)[]>([
  ['csv', ['sheet']],
  ['txt', ['sheet']],
  ['xlsx', ['delimiter', 'encoding']],
  ['json', NOT_FOR_JSON],
  ['jsonl', NOT_FOR_JSON],
]);

function checkStream(stream: StreamDefinition, path: string, workflow: CheckedWorkflow): void {
  const { report } = workflow;
  checkOneOf(stream, ['url', 'file'], path, report);
  checkUrl(stream.url, `${path}/url`, workflow);
  checkHeaders(stream.headers, `${path}/headers`, report);
  checkAuth(stream, path, workflow);
  if (stream.auth !== undefined && stream.url === undefined) {
    report.warn('no_effect', `${path}/auth`, 'A stored file is read with no connection. Take "auth" out.');
  }
  checkRetry(stream.retry, path, report);
  if (isConstant(stream.encoding)) checkEncoding(stream.encoding, `${path}/encoding`, report);
  for (const name of (isConstant(stream.fileType) && NOT_FOR_TYPE.get(stream.fileType)) || []) {
    if (stream[name] === undefined) continue;
    const message = `"${name}" means nothing for the fileType "${stream.fileType}". Take it out.`;
    report.warn('no_effect', `${path}/${name}`, message);
  }
}

function checkForEach(forEach: ForEachDefinition, path: string, report: Report): void {
  checkOneOf(forEach, ['items', 'count'], path, report);
  if (forEach.items === '' || isConstant(forEach.items)) {
    report.error(
      'invalid_type',
      `${path}/items`,
      '"items" must be a list, or a placeholder that gives one, such as "{{payload.orders}}".',
    );
  }
}

function checkSources(step: Step, path: string, workflow: CheckedWorkflow): void {
  const { report } = workflow;
  const [fetch, stream, forEach] = [objectOf(step.fetch), objectOf(step.stream), objectOf(step.forEach)];
  if (fetch) checkRequest(fetch, `${path}/fetch`, workflow);
  if (stream) checkStream(stream, `${path}/stream`, workflow);
  if (forEach) checkForEach(forEach, `${path}/forEach`, report);
  if (stream && forEach) checkOneOf(step, ['stream', 'forEach'], path, report);
}

function checkStrings(workflow: CheckedWorkflow, part: Described, setting: Setting): void {
  checkTexts(workflow, templatesOf(part), setting);
  checkCondition(workflow, { value: failWhenOf(part), path: part.path }, setting, 'failWhen');
  for (const { value, path, name } of fieldsOf(part, 'name')) {
    const message = `"${name}" is plain text, so ${quoted(value)} would never be filled in. Write a fixed name.`;
    if (isDynamic(value)) workflow.report.error('placeholder_in_name', path, message);
  }
}

export function checkStep(workflow: CheckedWorkflow, placed: Placed<Step>): void {
  const { value: step, path } = placed;
  const setting = inStep(workflow, step);
  checkSources(step, path, workflow);
  for (const source of sourcesOf(step, path)) checkStrings(workflow, source, setting);
  for (const entry of objectsIn(step.eval, `${path}/eval`)) checkCondition(workflow, entry, setting);
  checkGroups(workflow, placed);
  checkLastPass(workflow, placed);
  checkBatchActions(workflow, placed);
  for (const action of actionsOf(step, path)) {
    checkStrings(workflow, actionPart(action), setting);
    for (const { value, path } of descriptorOf(action.value).filters?.(action.value) ?? [])
      checkCondition(workflow, { value, path: action.path + path }, setting, 'where');
    checkAction(action.value, { ...workflow, step, path: action.path });
  }
}
