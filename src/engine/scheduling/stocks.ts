// The throttled targets of rows. They don't ask the throttle one by one. The instance takes a lease on several slots,
// a few more than it has targets waiting, and hands them out as targets are about to begin. A lease lasts a moment.
// The next question, or else a timer, tells the throttle when each slot was used, and it takes back the rest.

import { openingAfter } from '../../language/time/during.ts';
import { iso } from '../../language/time/iso.ts';
import type { LeaseReport, SlotGrant, ThrottleRule } from '../effects.ts';
import { pausedUntil } from '../exchange/slowdown.ts';
import type { Machine } from '../state/machine.ts';
import type { Run, Stock } from '../state/state.ts';
import { isFirstInLine, moveUp, wakeFirst } from './run-line.ts';
import { keepTurn } from './waiting.ts';

/** A notice that took longer than this may be one that the throttle has given up on. */
export const NOTICE_MS = 1000;
const MOST_SLOTS = 1000;
/** Small enough for a hash's arithmetic to be exact. */
const HASH_PRIME = 2 ** 36 - 5;

/** A hash, since a record's key is never sealed. The floor is in it, so that a `move` leaves the old records behind. */
export function hashedId({ core }: Machine, text: string): number {
  return `${core.floor} ${text}`.split('').reduce((hash, unit) => (hash * 65_599 + unit.charCodeAt(0)) % HASH_PRIME, 0);
}

/** When a target may next begin, as far as the throttle's `during` goes. */
export function openingOf({ ports }: Machine, { during }: ThrottleRule): number {
  const now = ports.now();
  return (during && openingAfter(during.cron, during.zone, now)) ?? now;
}

/** The run is not to begin before the throttle lets it. */
export function pace(machine: Machine, run: Run, rule: ThrottleRule): void {
  const id = hashedId(machine, JSON.stringify([rule.name, rule.limit, rule.periodMs, rule.during?.cron]));
  const stock =
    machine.stocks.find(id) ?? machine.stocks.add(id, { id, rule, count: 0, first: null, behind: null, misses: 0 });
  stock.count++;
  run.stock = id;
}

function setTimer({ timers }: Machine, stock: Stock, due: number | undefined): void {
  if (stock.due !== undefined) timers.clear(stock.due, stock.id);
  stock.due = due;
  if (due !== undefined) timers.set({ due, id: stock.id, kind: 'stock' });
}

function dropIfIdle(machine: Machine, { id, count, lease, ticket }: Stock): void {
  if (count === 0 && !lease && ticket === undefined) machine.stocks.delete(id);
}

function endLease(machine: Machine, stock: Stock): LeaseReport | undefined {
  const { lease } = stock;
  if (!lease) return undefined;
  stock.lease = undefined;
  stock.misses = lease.begun.length === 0 ? stock.misses + 1 : 0;
  setTimer(machine, stock, undefined);
  const now = machine.ports.now();
  // The report says how long ago each slot was used, and not when, since the throttle has another clock. If it arrives
  // late, the slots count as used later than they were, which is the safe side.
  return { ticket: lease.ticket, ages: lease.begun.map((time) => now - time) };
}

function handBack(machine: Machine, stock: Stock): void {
  const report = endLease(machine, stock);
  if (report) machine.outbox.post({ type: 'lease', rule: stock.rule, ticket: report.ticket, want: 0, report });
}

/**
 * How many spare slots to ask for. That is twice as many as were used of the last lease, but so small a part of the
 * limit that other instances hardly miss any that go unused.
 */
function slotsAhead({ limit, periodMs }: ThrottleRule, report: LeaseReport | undefined): number {
  const most = Math.max(Math.floor(limit / 20), periodMs <= 1000 ? Math.min(limit, 10) : 0);
  return Math.min(most, 2 * (report?.ages.length ?? 0));
}

function ask(machine: Machine, stock: Stock): void {
  const { rule } = stock;
  const report = endLease(machine, stock);
  const want = Math.min(MOST_SLOTS, Math.max(stock.count, slotsAhead(rule, report)));
  stock.ticket = machine.newId();
  machine.tickets.add(stock.ticket, { stock: stock.id });
  machine.outbox.post({ type: 'lease', rule, ticket: stock.ticket, want, again: stock.misses, report });
}

/** Whether the run may begin now. If not, it waits until it may. */
export function takeSlot(machine: Machine, run: Run): boolean {
  const stock = machine.stocks.get(run.stock as number);
  machine.fuel--;
  if (!isFirstInLine(machine, stock, run)) return false;
  const { lease, rule } = stock;
  const now = machine.ports.now();
  const opens = openingOf(machine, rule);
  const due = Math.max(opens, pausedUntil(machine, run));
  if (due > now) {
    handBack(machine, stock);
    stock.misses = 0;
    setTimer(machine, stock, due);
    if (opens > now)
      machine.log.note('throttle_closed', null, `"${run.step}" waits until ${iso(opens)}, when its throttle opens.`);
    run.state = 'waiting';
    return false;
  }
  if (rule.limit === 0 || (lease && lease.begun.length < lease.count && now <= lease.until)) {
    lease?.begun.push(now);
    leaveStock(machine, run);
    return true;
  }
  if (stock.ticket === undefined) {
    ask(machine, stock);
    keepTurn(machine, run);
  } else run.state = 'waiting';
  return false;
}

export function leaveStock(machine: Machine, run: Run): void {
  if (run.stock === undefined) return;
  const stock = machine.stocks.get(run.stock);
  run.stock = undefined;
  stock.count--;
  if (stock.first === run.id) moveUp(machine, stock);
  dropIfIdle(machine, stock);
}

function stockAwaiting(machine: Machine, ticket: number): Stock | undefined {
  const found = ticket > machine.core.floor ? machine.tickets.find(ticket) : undefined;
  return found && machine.stocks.get(found.stock);
}

/** The throttle grants a lease, in an answer or in a notice. Only the first for a ticket is taken. False hands it back. */
export function hearGrant(machine: Machine, ticket: number, { count, sent, lastsMs }: SlotGrant): boolean {
  const stock = stockAwaiting(machine, ticket);
  // A throttle that never heard our answer tells us again, and its slots may have been used all the same.
  if (!stock) return ticket > machine.core.floor;
  const now = machine.ports.now();
  const until = machine.core.paused === undefined ? Math.min(now + lastsMs, sent + NOTICE_MS) : 0;
  machine.tickets.delete(ticket);
  stock.ticket = undefined;
  stock.lease = { ticket, count, until, begun: [] };
  setTimer(machine, stock, Math.max(now, until) + 1);
  wakeFirst(machine, stock);
  return true;
}

/** The throttle has no slot yet. The run that asked gives up the turn until the notice comes. */
export function hearQueued(machine: Machine, ticket: number): void {
  const first = stockAwaiting(machine, ticket)?.first;
  const run = first ? machine.runs.get(first) : undefined;
  if (run?.state !== 'busy') return;
  machine.busy.remove(run);
  run.state = 'waiting';
}

/** Its lease has run out, or the time that its first run was waiting for has come. */
export function stockFallsDue(machine: Machine, id: number, due: number): void {
  const stock = machine.stocks.find(id);
  if (stock?.due !== due) return;
  stock.due = undefined;
  if (stock.lease) handBack(machine, stock);
  else wakeFirst(machine, stock);
  dropIfIdle(machine, stock);
}
