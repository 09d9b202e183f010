import type { Definition } from '../language/definition/schema.ts';
import { Failure, notFound } from '../language/failure.ts';
import type { Env } from '../platform/env.ts';
import { findWorkflow, loadVersion, type PublishedWorkflow, stateOf } from '../services/catalog/published.ts';

/** What a start is checked against, and will run. */
export interface ChosenVersion {
  workflow: PublishedWorkflow;
  /** Null for a draft. */
  version: number | null;
  definition: Definition;
  /** Set when the version takes no starts. It still says who may replay a start key. */
  paused: Failure | null;
}

function pausedFailure({ id }: PublishedWorkflow, version: number | undefined): Failure {
  const message =
    version === undefined
      ? `Workflow "${id}" has no ready version. Resume one, or publish the draft.`
      : `Version ${version} of workflow "${id}" is not ready. Resume it, or name another.`;
  return new Failure('workflow_paused', message);
}

/** The version asked for, or else the newest ready one, or else the newest. */
export async function chooseVersion(
  env: Env,
  workflow: PublishedWorkflow,
  asked?: number,
): Promise<ChosenVersion & { version: number }> {
  const { id } = workflow;
  const version = asked ?? workflow.ready ?? workflow.newest;
  if (version === null)
    throw new Failure('not_published', `Workflow "${id}" has never been published. Publish it first.`);
  const state = stateOf(workflow, version);
  if (!state && asked !== undefined) throw notFound(`version ${version} of workflow "${id}"`);
  const { definition } = await loadVersion(env, id, version);
  return { workflow, version, definition, paused: state === 'ready' ? null : pausedFailure(workflow, asked) };
}

export async function requirePublished(env: Env, id: string): Promise<PublishedWorkflow> {
  const workflow = await findWorkflow(env, id);
  if (!workflow) throw notFound(`workflow "${id}"`);
  return workflow;
}
