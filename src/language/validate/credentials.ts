import { listOf } from '../definition/reads/parts.ts';
import { isWithheld } from '../definition/schema/connection.ts';
import { quoted, suggest } from '../names.ts';
import type { Placeholder } from '../template/template.ts';
import { type CheckedWorkflow, type CredentialSetInfo, isText } from './workflow.ts';

/** How the vault writes an id. */
const SET_ID = /^cs_[0-9a-f]+$/;

function findSet({ context }: CheckedWorkflow, given: string | null | undefined): CredentialSetInfo | undefined {
  return (
    context.credentialSets?.find(({ name }) => name === given) ?? context.credentialSets?.find(({ id }) => id === given)
  );
}

function reportUnknownSet({ context, report }: CheckedWorkflow, given: string, path: string): void {
  const names = context.credentialSets?.map(({ name }) => name) ?? [];
  const remedy = suggest(given, names, 'Add it to the vault if it is new.');
  report.error('unknown_credential_set', path, `The vault has no credential set ${quoted(given)}. ${remedy}`);
}

export function checkListedSets(workflow: CheckedWorkflow): void {
  if (!workflow.context.credentialSets) return;
  for (const [index, given] of listOf(workflow.definition.credentials).entries()) {
    if (isText(given) && !findSet(workflow, given)) reportUnknownSet(workflow, given, `/credentials/${index}`);
  }
}

/** Checks that a set may be read, and gives it where the vault is known. */
export function checkSet(workflow: CheckedWorkflow, given: string, path: string): CredentialSetInfo | undefined {
  const list = listOf(workflow.definition.credentials).filter(isText);
  const set = findSet(workflow, given);
  if (list.includes(given) || (set && (list.includes(set.id) || list.includes(set.name)))) return set;
  if (workflow.context.credentialSets && !set) {
    reportUnknownSet(workflow, given, path);
  } else if (set || !list.some((entry) => SET_ID.test(entry))) {
    // Without the vault, an id in the list might be this very set's, so then nothing is reported.
    const remedy = set || list.length === 0 ? 'Add it there.' : suggest(given, list, 'Or add it there.');
    workflow.report.error(
      'credential_not_listed',
      path,
      `The workflow's "credentials" does not list the set ${quoted(given)}. ${remedy}`,
    );
  }
  return undefined;
}

/** Checks that the placeholder's set may be read. Gives the reason why it can never resolve, if there is one. */
export function checkCredential(workflow: CheckedWorkflow, placeholder: Placeholder, path: string): string | undefined {
  const [setName, name] = placeholder.path;
  const set = isText(setName) ? checkSet(workflow, setName, path) : undefined;
  if (!isText(name)) return 'Name a set and one of its credentials: {{CREDENTIAL.<set>.<name>}}.';
  if (!set) return undefined;
  if (set.name !== setName) return `A placeholder calls a set by its name, which is ${quoted(set.name)}.`;
  if (set.credentials.some((one) => one.name === name && isWithheld(set.auth, one))) {
    return `No workflow can read a connection's own secrets. Give the request "auth": ${quoted(set.name)} instead.`;
  }
  const names = set.credentials.map((credential) => credential.name);
  if (placeholder.optional || names.includes(name)) return undefined;
  return `The set has no ${quoted(name)}. ${suggest(name, names, 'Or add it in the vault.')}`;
}

export function checkSmtpSet(workflow: CheckedWorkflow, given: string, path: string): void {
  const set = checkSet(workflow, given, path);
  if (!set || set.credentials.some(({ name }) => name === 'host')) return;

  workflow.report.warn(
    'incomplete_smtp',
    path,
    `The set ${quoted(set.name)} has no "host". A set for email holds host, port, user and password.`,
  );
}

/** A credential is sensitive unless the vault says otherwise. */
export function isSensitive(workflow: CheckedWorkflow, { store, path: [setName, name] }: Placeholder): boolean {
  const credential = findSet(workflow, setName)?.credentials.find((one) => one.name === name);
  return store === 'CREDENTIAL' && credential?.sensitive !== false;
}
