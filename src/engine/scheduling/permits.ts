// A throttle's limit is on when targets begin, and a target that has been let through may still have to wait for the
// instance's turn. So being let through gives it a permit that lasts only a moment. A target that begins at once costs
// nothing more. One that gets the turn later asks the throttle again, which dates its slot anew or finds it another.
// The targets of rows take their slots several at a time instead: see `stocks.ts`.
import type { ThrottleRule } from '../effects.ts';
import { awaitOpening, fallDue, liveKey } from '../keys/keys.ts';
import type { Machine } from '../state/machine.ts';
import type { Backlog, Run } from '../state/state.ts';
import { hashedId, leaveStock, NOTICE_MS, openingOf, takeSlot } from './stocks.ts';
import { chainAfter, chainOf, hasClearWay, joinChains, liveRun, wake } from './turns.ts';
import { keepTurn } from './waiting.ts';

/** Time for the host to store the permit and load the workflow. A restart or an outage takes longer. */
const PERMIT_MS = 100;

function backlogId(machine: Machine, { name, during }: ThrottleRule): number {
  return hashedId(machine, during ? `${name}\n${during.cron}` : name);
}

function backlogOf(machine: Machine, rule: ThrottleRule): Backlog {
  const id = backlogId(machine, rule);
  return machine.backlogs.find(id) ?? machine.backlogs.add(id, { count: 0, asker: null, behind: null });
}

/** The run of the ticket's target, if it has asked again and has had no permit since. */
function askerOf(machine: Machine, ticket: number): Run | undefined {
  const run = liveRun(machine, machine.spentKeys.find(ticket)?.run ?? 0);
  const asks =
    run?.permit && !run.permit.asleep && run.state !== 'ready' && backlogOf(machine, run.permit.rule).asker === run.id;
  return asks ? run : undefined;
}

function permitEnd(machine: Machine, run: Run, sent: number | undefined): number {
  const now = machine.ports.now();
  if (now - (sent ?? now) > NOTICE_MS || machine.core.paused !== undefined) return 0;
  return hasClearWay(machine, run) ? now + PERMIT_MS : now;
}

/** The throttle lets a target through, in an answer or in a notice that it `sent`. False hands the slot back. */
export function hearRelease(machine: Machine, ticket: number, sent?: number): boolean {
  const key = liveKey(machine, ticket);
  const rule = key?.delay?.throttle;
  if (rule && awaitOpening(machine, key)) return false;
  const run = rule && fallDue(machine, key);
  // The target of a paused instance asks for another slot when it can begin.
  const isPaused = machine.core.paused !== undefined;
  if (run) {
    const backlog = backlogOf(machine, rule);
    // While another target is asking the throttle again, this one's permit is void from the start, so that it can't
    // overtake. A target in a lane is the exception, since rows that run side by side have no order to keep.
    const until = backlog.asker === null || run.lane ? permitEnd(machine, run, sent) : 0;
    run.permit = { rule, ticket, until, asked: 0 };
    machine.spentKeys.get(ticket).run = run.id;
    // The instance is a whole period behind. Slots that were kept for it would lapse while other instances wait.
    const lags = backlog.count++ >= rule.limit && sent !== undefined;
    if (lags) run.permit.until = 0;
    return !lags && !isPaused;
  }
  const asker = askerOf(machine, ticket);
  if (asker?.permit) {
    asker.permit.until = permitEnd(machine, asker, sent);
    wake(machine, asker);
    return !isPaused;
  }
  // A throttle that never heard our answer tells us again, and its slot was used all the same.
  return machine.spentKeys.find(ticket)?.state === 'used';
}

/** The throttle has no slot for a target that asked again. It gives up the turn until its notice comes. */
export function hearRefusal(machine: Machine, ticket: number): void {
  const asker = askerOf(machine, ticket);
  if (asker?.state !== 'busy') return;
  machine.busy.remove(asker);
  asker.state = 'waiting';
}

/** Whether the run may begin now. If not, it waits until it may. */
export function usePermit(machine: Machine, run: Run): boolean {
  const { permit } = run;
  if (!permit) return run.stock === undefined || takeSlot(machine, run);
  const opens = openingOf(machine, permit.rule);
  const isClosed = opens > machine.ports.now();
  permit.asleep = undefined;
  if (isClosed) permit.until = 0;
  if (machine.ports.now() <= permit.until) {
    dropPermit(machine, run);
    return true;
  }
  machine.fuel--;
  const backlog = backlogOf(machine, permit.rule);
  backlog.asker ??= run.id;
  if (backlog.asker === run.id && isClosed) {
    permit.asleep = true;
    machine.timers.set({ due: opens, id: run.id, kind: 'run' });
    run.state = 'waiting';
  } else if (backlog.asker === run.id) {
    machine.outbox.post({ type: 'throttle', rule: permit.rule, ticket: permit.ticket, again: ++permit.asked });
    keepTurn(machine, run);
  } else {
    backlog.behind = joinChains(machine, backlog.behind, chainOf(run));
    run.state = 'waiting';
  }
  return false;
}

/** Takes the run out of its backlog, and lets the next one there ask. */
export function dropPermit(machine: Machine, run: Run): void {
  leaveStock(machine, run);
  if (!run.permit) return;
  const { rule } = run.permit;
  const backlog = backlogOf(machine, rule);
  run.permit = undefined;
  if (--backlog.count === 0) machine.backlogs.delete(backlogId(machine, rule));
  if (backlog.asker !== run.id) return;
  backlog.asker = backlog.behind?.first ?? null;
  if (!backlog.behind) return;
  const next = machine.runs.get(backlog.behind.first);
  backlog.behind = chainAfter(backlog.behind, next);
  wake(machine, next);
}
