// A step run, phase by phase: begin, fetch, open the rows, a pass for each row, the join, and the last pass.

import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import { COST } from '../../language/template/fuel.ts';
import { dropCopy, endRow, NEEDS_ROWS, type RowSource } from '../rows/loop.ts';
import { closeRow, failForRow, openRow, passOpenRow } from '../rows/open-rows.ts';
import { spendBudget } from '../scheduling/budgets.ts';
import { join, mayOpenLane } from '../scheduling/lanes.ts';
import { usePermit } from '../scheduling/permits.ts';
import { passesOf, ROWS_LOGGED } from '../state/log.ts';
import type { Machine } from '../state/machine.ts';
import type { Loop, Phase, Run } from '../state/state.ts';
import { endRun } from './end-run.ts';
import { concludeFailure, noteFailure, unpark } from './failures.ts';
import { releaseHeld } from './held.ts';
import { labelFirstRun } from './labels.ts';
import { takeResults, takeRowResults } from './lane-results.ts';
import type { Flow, Operation } from './operation.ts';
import { beginPass, runPass } from './pass.ts';
import { perform } from './perform.ts';
import type { CompiledStep } from './program.ts';
import { RunContext } from './run-context.ts';

/** These phases begin only once every lane under the run has closed. */
const JOINING: Phase[] = ['join', 'repeat', 'failing'];

function enter(run: Run, phase: Phase, flow: Flow = 'next'): Flow {
  if (flow === 'next') run.phase = phase;
  return flow;
}

function begin(machine: Machine, run: Run, step: CompiledStep): Flow {
  if (!usePermit(machine, run)) return 'stop';
  const { log } = machine;
  spendBudget(machine, run, 'steps');
  machine.spend(COST.stepRun);
  run.began = machine.core.lastId;
  takeResults(machine, run, step);
  machine.secrets.addHeaders(machine.calls.get(run.call).request.headers);
  machine.path.begin(run);
  if (log.wants('step_began', run))
    log.note('step_began', run, `Step "${step.name}" began.`, { payload: run.locals.value.payload });
  return enter(run, 'fetch');
}

function open(machine: Machine, run: Run, step: CompiledStep): Flow {
  if (!step.rows) {
    beginPass(run, 'lastPass');
    return 'next';
  }
  if (!run.lane || (run.lane.branch !== undefined && run.lane.depth === 1)) machine.core.streaming = run.id;
  return enter(run, 'row', perform(machine, run, step.rows.open));
}

function noteRow({ log }: Machine, run: Run, { rows, batch, record = null }: Loop): void {
  if (batch)
    log.note('row_began', run, `Rows ${rows - batch.rows + 1} to ${rows}.`, { batch: run.locals.value.batch ?? [] });
  else log.note('row_began', run, `Row ${rows}.`, { record });
}

function nextRow(machine: Machine, run: Run, source: RowSource, loop: Loop): Flow {
  if (run.rowFailure && !run.pending) return failForRow(machine, run, run.rowFailure);
  if (!mayOpenLane(machine, run)) return join(machine, run);
  const record = run.pending ? NEEDS_ROWS : source.take(machine, run, loop);
  if (record === NEEDS_ROWS) return perform(machine, run, source.refill as Operation);
  if (record === undefined) return enter(run, 'join');
  machine.fuel--;
  if (!loop.batch) {
    loop.rows++;
    loop.record = record;
  }
  loop.added = undefined;
  loop.budget = null;
  run.concurrency = LIMITS.concurrency;
  beginPass(run, 'rowPass');
  if (machine.log.wants('row_began', run)) noteRow(machine, run, loop);
  return 'next';
}

function rowPass(machine: Machine, run: Run, step: CompiledStep): Flow {
  // A row gets a run of its own only if its pass has not begun. One that is part-way through, after a migration from a
  // version whose rows did not overlap, is finished in the step's run.
  if (step.width && run.entry === 0 && run.action < 0) return openRow(machine, run, step.width);
  const flow = runPass(machine, run, step.rowPass);
  if (flow === 'next') endRow(machine, run);
  return enter(run, 'row', flow);
}

function joinRows(machine: Machine, run: Run, step: CompiledStep, loop: Loop): Flow {
  if (run.rowFailure) return failForRow(machine, run, run.rowFailure);
  takeRowResults(machine, run);
  for (const { actions } of step.rowPass) for (const action of actions) action.conclude?.(new RunContext(machine, run));
  new RunContext(machine, run).nameFiles();
  dropCopy(machine, run);
  const rest =
    passesOf(loop) > ROWS_LOGGED ? ` The first ${ROWS_LOGGED} ${loop.batch ? 'batches ' : ''}are logged.` : '';
  machine.log.note('rows_ended', run, `Went through ${loop.rows} ${loop.rows === 1 ? 'row' : 'rows'}.${rest}`);
  if (loop.unloggedWarnings > 0)
    machine.log.note('warnings_unlogged', run, `Later rows gave ${loop.unloggedWarnings} more warnings.`);
  beginPass(run, 'lastPass');
  return 'next';
}

function lastPass(machine: Machine, run: Run, step: CompiledStep): Flow {
  const flow = runPass(machine, run, step.lastPass);
  if (flow !== 'next') return flow;
  endRun(machine, run, releaseHeld(machine, run));
  machine.path.end(run, 'finished');
  return 'stop';
}

function repeat(machine: Machine, run: Run): Flow {
  dropCopy(machine, run);
  run.loop = null;
  run.groups = [];
  for (const key in run.locals.value) if (key.startsWith('slot.')) run.locals.set(key as `slot.${string}`, undefined);
  return enter(run, 'fetch');
}

/** Goes from row to row until the run must wait, the rows end or the slice is over. */
function passRows(machine: Machine, run: Run, step: CompiledStep, loop: Loop): Flow {
  let flow: Flow;
  do flow = run.phase === 'row' ? nextRow(machine, run, step.rows as RowSource, loop) : rowPass(machine, run, step);
  while (flow === 'next' && run.phase !== 'join' && machine.fuel > 0);
  return flow;
}

function advancePhase(machine: Machine, run: Run): Flow {
  if (run.openLanes > 0 && JOINING.includes(run.phase)) return join(machine, run);
  if (run.phase === 'failing') return concludeFailure(machine, run);
  const step = machine.program.step(run.step);
  if (run.isRow) return run.phase === 'join' ? closeRow(machine, run) : passOpenRow(machine, run, step);
  switch (run.phase) {
    case 'row':
    case 'rowPass':
      return passRows(machine, run, step, run.loop as Loop);
    case 'begin':
      return begin(machine, run, step);
    case 'fetch':
      return enter(run, 'open', step.fetch && perform(machine, run, step.fetch));
    case 'open':
      return open(machine, run, step);
    case 'join':
      return joinRows(machine, run, step, run.loop as Loop);
    case 'lastPass':
      return lastPass(machine, run, step);
    case 'repeat':
      return repeat(machine, run);
  }
}

/** Takes the run as far as it can go. False if the slice ended first. */
export function advanceRun(machine: Machine, run: Run): boolean {
  if (run.state === 'failed') unpark(machine, run);
  if (run.step === '') {
    run.step = machine.program.initialStep ?? '';
    labelFirstRun(machine, run);
    if (run.step === '') {
      endRun(machine, run);
      return true;
    }
  }
  while (machine.fuel > 0) {
    try {
      if (advancePhase(machine, run) === 'stop') return true;
    } catch (error) {
      // A fault of the host or of ours is no failure of the step: nothing is committed, and the slice is run again.
      if (!(error instanceof Failure) || run.phase === 'failing') throw error;
      noteFailure(machine, run, error);
    }
  }
  return false;
}

/** The operation that a busy run awaits. */
export function operationAt(machine: Machine, run: Run): Operation | undefined {
  const step = machine.program.step(run.step);
  if (run.phase === 'fetch') return step.fetch;
  if (run.phase === 'open') return step.rows?.open;
  if (run.phase === 'row') return step.rows?.refill;
  return (run.phase === 'rowPass' ? step.rowPass : step.lastPass)[run.entry]?.actions[run.action];
}
