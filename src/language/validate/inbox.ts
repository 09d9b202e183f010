// A workflow's inbox, and what its first step reads of an email.

import { initialStepId, stepEdges } from '../definition/reads/graph.ts';
import { objectOf } from '../definition/reads/parts.ts';
import type { Step } from '../definition/schema.ts';
import { isAddress } from '../messages/addresses.ts';
import { ATTACHMENT_FIELDS, EMAIL_FIELDS } from '../messages/received.ts';
import { quoted, suggest } from '../names.ts';
import type { Placeholder } from '../template/template.ts';
import { type CheckedWorkflow, isText } from './workflow.ts';

const PATH = '/inbox/address';

export function checkInbox({ definition, context, report }: CheckedWorkflow): void {
  const address = objectOf(definition.inbox)?.address;
  if (!isText(address)) return;
  if (!isAddress(address) || /[*{]/.test(address)) {
    const remedy = 'Write it out, such as orders@example.com, with no name, wildcard or placeholder.';
    report.error('invalid_inbox', PATH, `${quoted(address)} is not one email address. ${remedy}`);
  } else if (context.inboxRival !== undefined) {
    const remedy = 'Use another address, or first pause that workflow or publish it without this inbox.';
    report.error(
      'inbox_taken',
      PATH,
      `Workflow ${quoted(context.inboxRival)} takes the mail for this address. ${remedy}`,
    );
  }
}

/** Whether an email is the only payload that the definition says this step can have. */
export function takesOnlyEmail({ definition, steps }: CheckedWorkflow, step: Step): boolean {
  const { inbox, webhook, schedules, payloadSchema } = definition;
  if (!inbox || webhook || schedules || payloadSchema || step.id !== initialStepId(definition)) return false;
  return !steps.some(({ value }) => stepEdges(value).some(({ to }) => to === step.id));
}

function lacks(what: string, name: string | null | undefined, fields: object): string | undefined {
  if (typeof name !== 'string' || Object.hasOwn(fields, name)) return undefined;
  return `${what} has no ${quoted(name)}. ${suggest(name, Object.keys(fields))}`;
}

/** Why an email's payload has nothing at this placeholder's path. */
export function whyNotInEmail({ store, path, optional }: Placeholder): string | undefined {
  if (store !== 'payload' || optional) return undefined;
  const [field, inner, part] = path;
  if (field === 'attachments') return lacks('An attachment', part, ATTACHMENT_FIELDS);
  if ((field === 'from' || field === 'to') && typeof inner === 'string' && inner !== 'length')
    return `${quoted(field)} is the address itself. The header, with the name, is {{payload.headers.${field}}}.`;
  if (field === 'headers' && typeof inner === 'string' && inner !== inner.toLowerCase())
    return `An email's headers have lower-case names. Use ${quoted(inner.toLowerCase())}.`;
  return lacks("An email's payload", field, EMAIL_FIELDS);
}
