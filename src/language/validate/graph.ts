// Step ids, and what points at steps and at other workflows.
import { activeSteps, initialStepId, stepEdges, workflowReferences } from '../definition/reads.ts';
import { nearest, quoted, suggest } from '../names.ts';
import { type CheckedWorkflow, isText } from './workflow.ts';

function checkEdges({ definition, steps, report }: CheckedWorkflow): void {
  const ids = new Set<string>();
  for (const { value, path } of steps) {
    if (ids.has(value.id)) {
      report.error(
        'duplicate_step',
        `${path}/id`,
        `An earlier step has the id ${quoted(value.id)} too. Give this one its own.`,
      );
    } else if (isText(value.id)) ids.add(value.id);
  }
  const known = [...ids];
  const check = (to: string, path: string): void => {
    if (ids.has(to)) return;
    const named = steps.slice(0, 500).find(({ value }) => value.name === to && isText(value.id));
    const remedy = named
      ? `That is a step's name; its id is ${quoted(named.value.id)}.`
      : suggest(to, known, 'Or add the step.');
    report.error('unknown_step', path, `No step has the id ${quoted(to)}. ${remedy}`);
  };
  if (isText(definition.initialStep)) check(definition.initialStep, '/initialStep');
  for (const step of steps) for (const { to, path } of stepEdges(step.value)) check(to, step.path + path);
}

function checkUnassigned({ definition, steps, report }: CheckedWorkflow): void {
  const active = activeSteps(definition);
  // With a wrong `initialStep`, a warning for every step would only bury that error.
  if (active.size === 0 || !isText(initialStepId(definition))) return;
  for (const { value, path } of steps) {
    if (active.has(value.id) || !isText(value.id)) continue;
    const title = quoted(isText(value.name) ? value.name : value.id);
    report.warn(
      'unassigned_step',
      path,
      `Nothing leads from the first step to ${title}, so it never runs. Add a key to it, or remove it.`,
    );
  }
}

/** Only a warning, so that workflows which name each other can be pushed in any order. */
function checkWorkflows({ definition, context, report }: CheckedWorkflow): void {
  if (!context.workflowIds) return;
  const known = new Set([...context.workflowIds, definition.id]);
  for (const { id, path } of workflowReferences(definition)) {
    if (known.has(id)) continue;
    const meant = nearest(id, context.workflowIds);
    const remedy = meant ? `Did you mean ${quoted(meant)}?` : 'Create and publish it before this one runs.';
    report.warn('unknown_workflow', path, `No workflow has the id ${quoted(id)}. ${remedy}`);
  }
}

export function checkGraph(workflow: CheckedWorkflow): void {
  checkEdges(workflow);
  checkUnassigned(workflow);
  checkWorkflows(workflow);
}
