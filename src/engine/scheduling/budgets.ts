// How many step runs and requests have followed from one call or one row, which is what stops a loop that never ends.
//
// A budget is a plain value in its call, row or lane. Once a short delay follows from it, its counts move to a pool: a
// record that the delays share. With a copy each, a step that sets several delays would multiply the budget.
import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import type { Machine } from '../state/machine.ts';
import type { Budget, Pool, Run } from '../state/state.ts';

type Kind = 'steps' | 'requests';

const SETTINGS = { steps: 'maxSteps', requests: 'maxRequests' } as const;

export function limitOf({ program }: Machine, kind: Kind): number {
  return program.definition[SETTINGS[kind]] ?? LIMITS[kind];
}

export function freshBudget(): Budget {
  return { steps: 0, requests: 0 };
}

/** The budget that the run spends from: that of its current row, of its lane, or else of its call. */
export function budgetOf(machine: Machine, run: Run, perRow = run.phase === 'rowPass'): Budget {
  if (run.loop && perRow) {
    run.loop.budget ??= freshBudget();
    return run.loop.budget;
  }
  let { lane } = run;
  while (lane?.recursive) lane = machine.runs.get(lane.parent).lane;
  if (lane?.branch !== undefined) return budgetOf(machine, machine.runs.get(lane.parent));
  return lane?.budget ?? machine.calls.get(run.call).budget;
}

function poolOf(machine: Machine, { pool }: Budget): Pool | undefined {
  return pool === undefined ? undefined : machine.pools.find(pool);
}

/** A row or a lane may outlive its pool, so the budget itself is kept up to date too. */
function change(machine: Machine, budget: Budget, values: Partial<Budget>): void {
  Object.assign(budget, values);
  Object.assign(poolOf(machine, budget) ?? {}, values);
}

function isSpent(machine: Machine, { steps, requests }: Budget): boolean {
  return steps >= limitOf(machine, 'steps') || requests >= limitOf(machine, 'requests');
}

export function spendBudget(machine: Machine, run: Run, kind: Kind, perRow?: boolean): void {
  const limit = limitOf(machine, kind);
  const budget = budgetOf(machine, run, perRow);
  const counts = poolOf(machine, budget) ?? budget;
  if (counts[kind] >= limit) {
    const what = kind === 'steps' ? 'step runs and repeats' : 'requests';
    const message = `More than ${limit} ${what} followed from one call or row. End the loop, or raise ${SETTINGS[kind]}.`;
    throw new Failure('limit_exceeded', message);
  }
  budget[kind] = ++counts[kind];
}

/** For an operator's retry. */
export function renewBudget(machine: Machine, run: Run): void {
  change(machine, budgetOf(machine, run), { ...freshBudget(), reported: undefined });
  machine.calls.get(run.call).budget.reported = undefined;
}

/** An `onError` step gets a fresh budget if need be, but only once, or one that leads back to itself would never end. */
export function affordsHandler(machine: Machine, run: Run): boolean {
  const budget = budgetOf(machine, run);
  const counts = poolOf(machine, budget) ?? budget;
  if (counts.renewed) return counts.steps < limitOf(machine, 'steps');
  if (isSpent(machine, counts)) change(machine, budget, { ...freshBudget(), renewed: true });
  return true;
}

/** If the run's budget has run out, the record that it has in common with the other runs that this stops. */
export function overrunOf(machine: Machine, run: Run): Budget | undefined {
  const budget = budgetOf(machine, run);
  const pool = poolOf(machine, budget);
  return isSpent(machine, pool ?? budget) ? (pool ?? machine.calls.get(run.call).budget) : undefined;
}

/** A budget for a delay, which spends from the same counts as `budget`. It must be given to `leavePool` in the end. */
export function shareBudget(machine: Machine, run: Run, budget: Budget): Budget {
  let pool = poolOf(machine, budget);
  if (!pool) {
    budget.pool = machine.newId();
    const members = budget === machine.calls.get(run.call).budget ? 1 : 0;
    pool = machine.pools.add(budget.pool, { ...budget, members });
  }
  pool.members++;
  return { ...budget };
}

/** For the budget of a call that has ended, or of a delay that will never lead to one. */
export function leavePool(machine: Machine, budget: Budget): void {
  const pool = poolOf(machine, budget);
  if (pool && --pool.members === 0) machine.pools.delete(budget.pool as number);
}
