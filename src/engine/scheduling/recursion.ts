// Workflows that run themselves. The limit on depth alone would let one that does so three times start 43 million
// instances. Each child is therefore told how far the recursion above it has got, and reports what it added.
import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import type { Ancestry } from '../effects.ts';
import type { Machine } from '../state/machine.ts';
import type { Run } from '../state/state.ts';
import { limitOf } from './budgets.ts';

const NONE: Ancestry = { workflows: [], started: 0, width: 1 };

/** Whether an instance of the workflow has led to this one through `run`. */
function descendsFrom({ core }: Machine, workflow: string): boolean {
  return core.parent?.ancestry?.workflows.includes(workflow) === true;
}

/** Whether this instance has been run, directly or not, by that workflow as an error handler. */
export function isUnderHandler({ core }: Machine, workflow: string): boolean {
  return core.parent?.ancestry?.handler === workflow;
}

/** What to tell a new child. It throws if the child would be too deep, or one too many. */
export function ancestryFor(machine: Machine, run: Run, workflow: string, depth: number): Ancestry {
  const { core } = machine;
  const above = core.parent?.ancestry ?? { ...NONE, handler: core.trigger === 'handler' ? core.workflow : undefined };
  const limit = limitOf(machine, 'steps');
  // Counting begins in the second instance of a workflow, so that the first may run itself for each of a million rows.
  const recursive = descendsFrom(machine, core.workflow);
  if (depth > LIMITS.workflowDepth) {
    // The instances above may handle this failure. They must not then go down again by another way.
    if (recursive) core.recursions = limit;
    throw new Failure('limit_exceeded', `Workflows may start workflows ${LIMITS.workflowDepth} deep at most.`);
  }
  if (!recursive) return { ...above, workflows: [...above.workflows, core.workflow] };
  const started = above.started + (core.recursions ?? 0);
  if (!descendsFrom(machine, workflow)) return { ...above, started };
  // Children that are open together can't hear of each other's counts. So each is assumed to start as many as this one
  // does, and `width` is how many instances that would make at this depth.
  const width = above.width * (core.counts.runs - (run.lane?.depth ?? 0));
  if (started >= limit || width > limit) {
    const cause = `A workflow that runs itself would start more than ${limit} instances, or has gone too deep.`;
    throw new Failure('limit_exceeded', `${cause} End the recursion sooner, or raise maxSteps.`);
  }
  core.recursions = (core.recursions ?? 0) + 1;
  return { ...above, started: started + 1, width };
}

/** For an operator's retry. */
export function forgetRecursion({ core }: Machine): void {
  core.recursions = undefined;
  if (core.parent?.ancestry) Object.assign(core.parent.ancestry, { started: 0, width: 1 });
}
