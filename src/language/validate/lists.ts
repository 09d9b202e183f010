// A list that has no name goes by its email's place, so an edit could hand one email's subscribers to another. Nothing
// but their wording says which email is which. Where that leaves a doubt, the author is asked to name the list.
import { type ListedEmail, listedEmails } from '../definition/reads/lists.ts';
import { type Json, stringifyJson, toText } from '../json/json.ts';
import { quoted } from '../names.ts';
import { oncePerObject } from '../remember.ts';
import type { CheckedWorkflow } from './workflow.ts';

const WORDING = ['label', 'subject', 'text', 'html'] as const;
const ANEW = 'or give it a new name there to begin an empty list';

const audienceOf = oncePerObject(({ value }: ListedEmail): Set<string> => {
  const items = [value.subscribers].flat() as Json[];
  return new Set(items.flatMap((item) => toText(item).split(',')).map((item) => item.trim().toLowerCase()));
});

/** One for each piece of wording that they share, and up to one for their subscribers. */
function likeness(a: ListedEmail | undefined, b: ListedEmail | undefined): number {
  if (!a || !b) return 0;
  const [ours, theirs] = [audienceOf(a), audienceOf(b)];
  const shared = [...ours].filter((item) => theirs.has(item)).length;
  const audience = shared === ours.size && shared === theirs.size ? 1 : shared / Math.max(ours.size, theirs.size);
  return audience + WORDING.filter((name) => a.value[name] && a.value[name] === b.value[name]).length;
}

/** Emails may share a list by name. With other addresses, each would take the other's off it. */
function checkShared(email: ListedEmail, first: ListedEmail, { report }: CheckedWorkflow): void {
  const audience = ({ value }: ListedEmail): string => stringifyJson(value.subscribers as Json);
  const unnamed = [first, email].find(({ value }) => !value.list);
  if (unnamed) {
    const message = `By its place this email has the list ${quoted(email.list)}, which another email names. Give it a "list" of its own.`;
    report.error('list_conflict', unnamed.path, message);
  } else if (audience(first) !== audience(email)) {
    const message = `Another email has the list ${quoted(email.list)} with other "subscribers", so each would remove the other's. Give both the same, or rename one list.`;
    report.error('list_conflict', `${email.path}/list`, message);
  }
}

export function checkLists(workflow: CheckedWorkflow): void {
  const { definition, context, report } = workflow;
  const emails = listedEmails(definition);
  const holders = new Map(emails.toReversed().map((email) => [email.list, email]));
  const { owners = new Map<string, ListedEmail>(), latest = [] } = context.lists ?? {};
  const keeps = oncePerObject((email: ListedEmail): number => likeness(email, owners.get(email.list)));

  for (const email of emails) {
    const first = holders.get(email.list) as ListedEmail;
    if (first !== email) checkShared(email, first, workflow);
    const own = keeps(email);
    if (email.value.list || !context.lists || own === likeness(email, email)) continue;

    const [origin] = latest
      .filter((earlier) => earlier.list !== email.list && likeness(email, earlier) >= own)
      .filter((earlier) => likeness(email, earlier) > likeness(holders.get(earlier.list), earlier))
      .sort((a, b) => likeness(email, b) - likeness(email, a));
    const owner = owners.get(email.list);
    const isRival = (other: ListedEmail): boolean =>
      likeness(other, owner) >= own && likeness(other, owner) > keeps(other);
    if (origin) {
      const message = `This email seems to have moved, and would lose its subscribers. Add "list": ${quoted(origin.list)} to keep them, ${ANEW}.`;
      report.error('list_conflict', email.path, message);
    } else if (owner && (own === 0 || emails.some(isRival))) {
      const message = `This email stands where another was published, and would take over its subscribers. Add "list": ${quoted(email.list)} if they are meant to get it, ${ANEW}.`;
      report.error('list_conflict', email.path, message);
    }
  }
}
