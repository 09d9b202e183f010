// Loops that go through a delay. One that really waits starts its budget afresh each time, so that a poll can go on
// for years. A loop that sets two delays for its next round would then double for ever, so the extra ones are counted
// while they live. They are its offshoots, which the stored state calls `forks` and `forked`.
//
// A delay is part of a loop if the same step has set a delay for the same target on the way to it. The first such
// delay under a call carries that call's loop on, and any other is an offshoot. So a million rows that each begin a poll
// make no offshoot, and nor does a poll that sets a reminder each time round.
import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import type { Machine } from '../state/machine.ts';
import type { Call, Delay, Key, Lineage, Run } from '../state/state.ts';
import { budgetOf, freshBudget, leavePool, limitOf, shareBudget } from './budgets.ts';

/** After a wait this long, steps count afresh. It is a little under a second, since the clock moves while a step runs. */
const RENEWING_MS = 990;

function edgeOf({ from, step }: Key): string {
  return `${from}>${step}`;
}

/** Depth past its limit counts as step runs (see `createCall`), so a real wait forgives that too. */
function afresh(depth: number): Pick<Delay, 'budget' | 'depth'> {
  return { budget: freshBudget(), depth: Math.min(depth, LIMITS.workflowDepth) };
}

/** Counts a delay that is part of a loop. True if it begins an offshoot, or carries on the one that its call was on. */
function carryOn(machine: Machine, call: Call, edge: string): true | undefined {
  const { core } = machine;
  const { continued, forked } = call;
  const limit = limitOf(machine, 'steps');
  const { count = 0, stopped } = core.forks ?? {};
  // One offshoot too many stops the whole loop. Otherwise each one that failed would make room for another.
  if (stopped ? continued || forked || stopped.includes(edge) : continued && count >= limit) {
    core.forks = { ...core.forks, count, stopped: [...new Set([...(stopped ?? []), ...(call.trail ?? [])])] };
    const cause = `A loop with a delay has forked into more than ${limit} branches.`;
    throw new Failure('limit_exceeded', `${cause} Have each round set one delay for the next, or raise maxSteps.`);
  }
  if (continued) core.forks = { count: count + 1 };
  call.continued = true;
  call.forked = undefined;
  return continued ?? forked;
}

/** What a delay inherits from the run that sets it. `due` is null for a throttle. */
export function lineageFor(machine: Machine, run: Run, key: Key, due: number | null): Lineage & Pick<Delay, 'depth'> {
  const call = machine.calls.get(run.call);
  const { trail, depth } = call;
  const repeats = trail?.includes(edgeOf(key)) === true;
  const forked = repeats ? carryOn(machine, call, edgeOf(key)) : undefined;
  const loops = repeats || key.step === key.from;
  if (due !== null && due - machine.ports.now() >= RENEWING_MS) return { trail, forked, ...afresh(depth) };
  if (due === null && !loops) return { trail, forked, depth, budget: freshBudget() };
  // A row's budget is new each time round, so a loop that passes through rows has to spend from its call's.
  const budget = loops && run.loop ? call.budget : budgetOf(machine, run);
  return { trail, forked, depth, budget: shareBudget(machine, run, budget) };
}

/** What the call of a delay that has fallen due takes over from it. */
export function lineageAfter(key: Key, { trail = [], forked, budget, row }: Delay): Lineage {
  return { trail: trail.includes(edgeOf(key)) ? trail : [...trail, edgeOf(key)], forked, budget, row };
}

/** A throttle has made the target wait, which counts as much as a long delay. */
export function noteHeldBack(machine: Machine, delay: Delay | undefined): void {
  if (!delay) return;
  leavePool(machine, delay.budget);
  Object.assign(delay, afresh(delay.depth));
}

/** For a call that has ended, or a delay that was cancelled. */
export function endLineage(machine: Machine, { budget, forked }: Lineage): void {
  const { core } = machine;
  leavePool(machine, budget);
  if (forked && core.forks && --core.forks.count <= 0) delete core.forks;
}
