// How a run ends: by itself, or along with everything else in the instance.

import type { Json } from '../../language/json/json.ts';
import { leaveSlowdown } from '../exchange/slowdown.ts';
import { dropTransfers } from '../files/transfers.ts';
import { dropCopy } from '../rows/loop.ts';
import { forgetFork, stuckUnder } from '../scheduling/branches.ts';
import { sendReply } from '../scheduling/calls.ts';
import { forgetChild } from '../scheduling/children.ts';
import { advanceLane, stepRunOf } from '../scheduling/lanes.ts';
import { createRun, createRuns, enqueue, joinChains } from '../scheduling/turns.ts';
import { stopEverything } from '../state/lifecycle.ts';
import type { Machine } from '../state/machine.ts';
import type { Core, Run, Target } from '../state/state.ts';
import { cancelHeld } from './held.ts';
import { passResultsOn } from './lane-results.ts';
import type { Flow } from './operation.ts';

/** Throws away a run that was stuck in a branch, with those that were to follow it. */
function discard(machine: Machine, run: Run): void {
  for (let id = run.lane?.rest?.first ?? null; id !== null; ) {
    const queued = machine.runs.get(id);
    id = queued.next;
    removeRun(machine, queued);
  }
  cancelHeld(machine, run);
  machine.path.end(run, 'failed');
  removeRun(machine, run);
}

function removeRun(machine: Machine, run: Run): void {
  const { core, records } = machine;
  for (const stuck of stuckUnder(machine, run)) discard(machine, stuck);
  forgetFork(machine, run);
  leaveSlowdown(machine, run);
  dropCopy(machine, run);
  dropTransfers(machine, run);
  forgetChild(machine, run);
  machine.sharedResults.giveBackAll(run);
  run.memory.drop(records, `${run.id}m`);
  run.locals.drop(records, `${run.id}l`);
  machine.runs.delete(run.id);
  machine.calls.get(run.call).runs--;
  core.counts.runs--;
  if (core.streaming === run.id) core.streaming = null;
}

/** Ends a run, and queues its targets behind whatever already waits in its lane or in the instance. */
export function endRun(machine: Machine, run: Run, targets: Target[] = []): void {
  const { core } = machine;
  const { lane } = run;
  const runs = createRuns(machine, targets, run.call, lane ? run.root : undefined);
  const rest = lane && joinChains(machine, lane.rest, runs);
  if (rest) passResultsOn(machine, run, machine.runs.get(rest.first));
  removeRun(machine, run);
  if (lane) advanceLane(machine, lane, rest);
  else core.queue = joinChains(machine, core.queue, runs);
}

export function endInstance(machine: Machine, run: Run, discard: boolean): Flow {
  sendReply(machine, machine.calls.get(run.call));
  machine.path.end(stepRunOf(machine, run), 'finished');
  removeRun(machine, run);
  machine.calls.delete(run.call);
  stopEverything(machine);
  if (discard) machine.core.eraseAt = machine.ports.now();
  return 'stop';
}

/** Stops everything but the run's call, which goes on at the first step of another workflow. */
export function moveInstance(machine: Machine, run: Run, to: Pick<Core, 'workflow' | 'version'>, payload: Json): Flow {
  removeRun(machine, run);
  stopEverything(machine);
  machine.core.beganIn ??= { workflow: machine.core.workflow, version: machine.core.version };
  Object.assign(machine.core, to, { movedCall: run.call });
  machine.path.clear();
  Object.assign(machine.calls.get(run.call), { runs: 0, error: null });
  enqueue(machine, createRun(machine, { step: '', payload }, run.call));
  // The host has to fetch the other definition before anything more can run.
  machine.endSlice();
  return 'stop';
}
