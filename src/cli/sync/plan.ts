// What a push would do, worked out before anything is changed.

import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import type { CredentialSet, Workflow, WorkflowItem } from '../../api/shapes.ts';
import type { App } from '../../language/apps/schema.ts';
import { type Change, diffDefinitions } from '../../language/definition/changes.ts';
import { workflowReferences } from '../../language/definition/reads.ts';
import type { Definition } from '../../language/definition/schema.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { type Api, SEVERAL_AT_ONCE } from '../api.ts';
import { InvalidSource } from '../errors.ts';
import { type Finding, isError } from '../sources/findings.ts';
import { maskedChanges } from '../sources/typed-secrets.ts';
import type { WorkflowFile } from '../sources/workflow-file.ts';
import { type Environment, forEnvironment } from './environments.ts';
import { planRelease, type Release } from './release.ts';

export interface Plan {
  file: WorkflowFile;
  id: string;
  draft: JsonObject;
  /** Null when the deployment doesn't have it yet. */
  remote: Workflow | null;
  /** With typed secrets masked, so that they can be printed. */
  changes: Change[];
  /** Null unless the push is to publish. */
  release: Release | null;
  /** What the validator says, knowing the deployment's workflows, apps and credential sets. */
  problems: Finding[];
}

/** These two describe the file, not the workflow. */
export function draftOf({ id: _id, $schema: _schema, ...draft }: JsonObject): JsonObject {
  return draft;
}

/** By id, each after those that it starts, so that a parent is never live before its child. */
function inOrder(files: WorkflowFile[]): Map<string, WorkflowFile> {
  const waiting = new Map<string, WorkflowFile>();
  for (const file of files) {
    const id = String(file.id ?? randomUUID());
    const twin = waiting.get(id)?.source.file;
    if (twin) throw file.source.error('/id', 'duplicate_id', `${twin} has this id too. Give each workflow its own.`);
    waiting.set(id, file);
  }
  const ordered = new Map<string, WorkflowFile>();
  const visit = (id: string): void => {
    const file = waiting.get(id);
    if (!file) return;
    waiting.delete(id);
    for (const reference of workflowReferences(file.draft as Definition)) visit(reference.id);
    ordered.set(id, file);
  };
  for (const id of waiting.keys()) visit(id);
  return ordered;
}

/** Groups of plans that can be published together, because all that they start is in an earlier group. */
export function inWaves(plans: Plan[]): Plan[][] {
  const waves: Plan[][] = [];
  const waveOf = new Map<string, number>();
  for (const plan of plans) {
    const started = workflowReferences(plan.draft as Definition).map(({ id }) => waveOf.get(id) ?? -1);
    const wave = Math.max(-1, ...started) + 1;
    waveOf.set(plan.id, wave);
    waves[wave] ??= [];
    waves[wave].push(plan);
  }
  return waves;
}

export function refuseErrors(findings: Finding[]): void {
  if (findings.some(isError)) throw new InvalidSource(findings.filter(isError));
}

export async function planPush(
  api: Api,
  files: WorkflowFile[],
  environment: Environment,
  apps: App[],
  publishing = false,
): Promise<Plan[]> {
  const ordered = inOrder(files);
  const [workflows, credentialSets] = await Promise.all([
    api.all<WorkflowItem>('/workflows'),
    api.all<CredentialSet>('/credentials'),
  ]);
  const context = { apps, credentialSets, workflowIds: [...workflows.map(({ id }) => id), ...ordered.keys()] };
  const plan = async ([id, file]: [string, WorkflowFile]): Promise<Plan> => {
    const remote = await api.find<Workflow>(`/workflows/${id}`);
    const draft = forEnvironment(draftOf(file.draft), id, environment);
    const before = remote && draftOf(remote.draft);
    const changes = maskedChanges(diffDefinitions(before, draft), [before, draft]);
    const release = publishing ? await planRelease(api, remote, draft, apps) : null;
    return { file, id, draft, remote, changes, release, problems: file.findings(context) };
  };
  return pMap(ordered, plan, SEVERAL_AT_ONCE);
}
