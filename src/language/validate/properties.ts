// The workflow's own properties, and its triggers.

import { templatesOf } from '../definition/reads/fields.ts';
import { listOf, objectOf, objectsIn } from '../definition/reads/parts.ts';
import { textsIn } from '../definition/schema/roles.ts';
import type { Signature, Webhook } from '../definition/schema.ts';
import { isObject } from '../json/json.ts';
import { quoted } from '../names.ts';
import { pageSchema } from '../pages/schema.ts';
import { checkAlerts } from './alerts.ts';
import { checkCondition, checkSharedConditions } from './conditions.ts';
import { checkListedSets } from './credentials.ts';
import { checkInbox } from './inbox.ts';
import { checkLabels } from './labels.ts';
import { checkPayloadSchema } from './payload-schema.ts';
import { checkTexts, inEarlyPlace } from './placeholders.ts';
import { checkEncoding } from './requests.ts';
import { checkScheduleCron, checkZone } from './time.ts';
import { type CheckedWorkflow, isConstant, isText } from './workflow.ts';

function checkTags({ definition, report }: CheckedWorkflow): void {
  const seen = new Set<string>();
  for (const [index, tag] of listOf(definition.tags).entries()) {
    if (isText(tag) && seen.has(tag))
      report.error('duplicate_tag', `/tags/${index}`, `The tag ${quoted(tag)} is there twice. Remove one.`);
    seen.add(tag);
  }
}

function checkSignature(workflow: CheckedWorkflow, signature: Signature): void {
  const { report } = workflow;
  const path = '/webhook/signature';
  checkTexts(workflow, textsIn(signature.secret, `${path}/secret`), inEarlyPlace(workflow, 'secret'));
  if (signature.scheme === undefined) {
    if (signature.header === undefined)
      report.error('missing_property', path, 'A signature needs the "header" that holds it, or a "scheme".');
    return;
  }
  for (const name of ['header', 'prefix', 'encoding'] as const) {
    if (signature[name] !== undefined)
      report.warn('no_effect', `${path}/${name}`, `The "scheme" decides this. Remove "${name}".`);
  }
}

function checkWebhook(workflow: CheckedWorkflow, { signature, key, encoding, wait, reply }: Webhook): void {
  if (wait !== undefined && !reply) {
    const message = 'Without "reply": true, the sender is answered at once. Add that, or remove "wait".';
    workflow.report.warn('no_effect', '/webhook/wait', message);
  }
  if (isText(encoding)) checkEncoding(encoding, '/webhook/encoding', workflow.report);
  const signed = objectOf(signature);
  if (signed) checkSignature(workflow, signed);
  checkTexts(workflow, textsIn(key, '/webhook/key'), inEarlyPlace(workflow, 'webhookKey'));
  if (isConstant(key)) {
    const remedy = 'Use a placeholder, such as {{request.headers.x-github-delivery}}.';
    workflow.report.warn(
      'constant_key',
      '/webhook/key',
      `Every delivery would have this same key, so only the first would run. ${remedy}`,
    );
  }
}

function checkTriggers(workflow: CheckedWorkflow): void {
  const { definition, report } = workflow;
  const [guard, webhook] = [objectOf(definition.guard), objectOf(definition.webhook)];
  if (guard) checkCondition(workflow, { value: guard, path: '/guard' }, inEarlyPlace(workflow, 'guard'));
  if (webhook) checkWebhook(workflow, webhook);
  const form = objectOf(definition.page);
  if (form)
    checkTexts(
      workflow,
      templatesOf({ value: form, path: '/page', schema: pageSchema }),
      inEarlyPlace(workflow, 'page'),
    );
  checkInbox(workflow);
  if (isObject(definition.payloadSchema)) checkPayloadSchema(definition.payloadSchema, report);
  for (const { value, path } of objectsIn(definition.schedules, '/schedules')) {
    if (isText(value.cron)) checkScheduleCron(value.cron, `${path}/cron`, report);
    checkZone(value.timezone, `${path}/timezone`, report);
  }
}

export function checkProperties(workflow: CheckedWorkflow): void {
  checkZone(workflow.definition.timezone, '/timezone', workflow.report);
  checkTags(workflow);
  checkLabels(workflow);
  checkListedSets(workflow);
  checkSharedConditions(workflow);
  checkTriggers(workflow);
  checkAlerts(workflow);
}
