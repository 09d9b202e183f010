// A failure stops one run. Its step's `onError` takes over, or else the run is parked whole for an operator's retry.

import type { Failure } from '../../language/failure.ts';
import { cloneJson, type JsonObject } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import { describeRow, rowPlaceOf } from '../rows/row-place.ts';
import { affordsHandler, overrunOf, renewBudget } from '../scheduling/budgets.ts';
import { postStart } from '../scheduling/children.ts';
import { branchOf, leaveStuck, outermostLoop, stallParents, stepRunOf } from '../scheduling/lanes.ts';
import { isHalted } from '../scheduling/outbox.ts';
import { forgetRecursion, isUnderHandler } from '../scheduling/recursion.ts';
import { chainOf, joinChains } from '../scheduling/turns.ts';
import { countFailure } from '../state/lifecycle.ts';
import type { Machine } from '../state/machine.ts';
import type { Run } from '../state/state.ts';
import { endRun } from './end-run.ts';
import { dropHeld } from './held.ts';
import type { Flow } from './operation.ts';

/** An outage fails every open row. The error handler is started for so many, and not a thousand times. */
const ROWS_REPORTED = 6;

export function noteFailure(machine: Machine, run: Run, { code, message: what, details }: Failure): void {
  // A branch's failure has named its row already.
  const place = details?.branch !== undefined && details.row !== undefined ? undefined : rowPlaceOf(machine, run);
  // The message names the row. That of a `fail` action is left as its author wrote it, unless it is for a row of a
  // file.
  const isPlaced = place && (code !== 'failed' || (run.phase === 'rowPass' && run.loop?.stream));
  const message = isPlaced ? `${what} ${describeRow(place)}` : what;
  const row: JsonObject = place ? { row: place.row, ...(place.lastRow && { lastRow: place.lastRow }) } : {};
  const { core, ports, program } = machine;
  const { masker } = machine.secrets;
  // Only what may quote data is masked: a secret "401" or "age" must not spoil `status` or the name `message`.
  const cause: JsonObject = { message: masker.text(message), ...row, ...details };
  if (cause.body !== undefined) cause.body = masker.json(cause.body);
  const error = {
    code,
    ...cause,
    step: run.step,
    stepName: program.source(run.step)?.name || run.step,
    workflow: core.workflow,
    workflowName: program.definition.name,
    instance: ports.instance,
    date: iso(ports.now()),
  };
  machine.log.error('step_failed', run, `Step "${error.stepName}" failed: ${message}`, { code, ...row, ...details });
  // An author's own code is among the details, so this one is always that of a `fail` action.
  run.failure = { error, phase: run.phase, authored: code === 'failed' };
  run.phase = 'failing';
}

function startErrorHandler(machine: Machine, run: Run, error: JsonObject): void {
  const workflow = machine.program.definition.errorHandler;
  // A handler that runs this workflow hears of the failure as its parent. Starting it anew would go round and round.
  if (!workflow || machine.core.trigger === 'handler' || isUnderHandler(machine, workflow)) return;
  const payload = { error, payload: stepRunOf(machine, run).locals.value.payload, data: cloneJson(machine.data.value) };
  // The depth stays the same, so that a failure at the deepest level is reported too. A handler starts no handler.
  const { depth } = machine.calls.get(run.call);
  postStart(machine, { workflow, payload, trigger: 'handler', depth });
}

/** Steps that multiply leave many runs to fail when they are stopped. That is one failure, not one each. */
function repeatsOverrun(machine: Machine, run: Run, error: JsonObject): boolean {
  if (error.code !== 'limit_exceeded') return false;
  const { forks } = machine.core;
  const overrun = forks?.stopped ? forks : overrunOf(machine, run);
  if (overrun?.reported) return true;
  if (overrun) overrun.reported = true;
  return false;
}

/** A step's `onError` runs once, however many of its open rows fail. It is told of the earliest. */
function handUp({ loop, failure }: Run, stepRun: Run): void {
  const row = loop?.rows ?? 0;
  if (failure && row <= (stepRun.rowFailure?.row ?? row)) stepRun.rowFailure = { row, failure };
}

export function concludeFailure(machine: Machine, run: Run): Flow {
  const { core } = machine;
  const error = run.failure?.error ?? {};
  const handler = machine.program.source(run.step)?.onError;
  const stepRun = stepRunOf(machine, run);
  if (handler && affordsHandler(machine, stepRun)) {
    const { payload, key } = run.locals.value;
    dropHeld(machine, run);
    if (run.isRow) handUp(run, stepRun);
    else machine.path.end(run, 'failed');
    endRun(machine, run, run.isRow ? [] : [{ step: handler, from: run.step, payload, with: key, error }]);
    return 'stop';
  }
  run.state = 'failed';
  machine.portions.delete(run.id);
  if (branchOf(machine, run)) {
    stallParents(machine, run, 1);
    leaveStuck(machine, run);
    return 'stop';
  }
  const isOneOfMany = run.lane !== null && machine.runs.get(run.root).stalled >= ROWS_REPORTED;
  if (!repeatsOverrun(machine, run, error) && !isOneOfMany) startErrorHandler(machine, run, error);
  core.parked = joinChains(machine, core.parked, chainOf(run));
  // The body of a failed request's reply is in the log. In the core, every commit would write it again.
  const { body: _body, ...brief } = error;
  countFailure(core, machine.ports.now());
  core.error = brief;
  const call = machine.calls.get(run.call);
  if (!call.error) Object.assign(call, { error: brief, authored: run.failure?.authored });
  stallParents(machine, run, 1);
  return 'stop';
}

/** Queues every parked run. Each goes back to where it failed, by `unpark`, when its turn comes. */
export function retryFailed(machine: Machine): boolean {
  const { core } = machine;
  if (!core.parked && !isHalted(core)) return false;
  machine.outbox.resume();
  core.queue = joinChains(machine, core.queue, core.parked);
  core.parked = core.error = null;
  core.reported = false;
  delete core.forks;
  forgetRecursion(machine);
  machine.log.note('instance_retried', null, 'Retrying from where it failed.');
  return true;
}

export function unpark(machine: Machine, run: Run): void {
  run.state = 'ready';
  run.phase = run.failure?.phase ?? run.phase;
  run.failure = null;
  if (run.pending) run.locals.set('result', { retried: true });
  renewBudget(machine, run);
  if (run.lane && run.phase === 'open') delete outermostLoop(machine, run)?.nestedRows;
  stallParents(machine, run, -1);
}
