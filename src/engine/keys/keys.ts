// A new key is held: nobody can use it. It is released when it may leave the instance, and is then spent once.
// A delayed `execute` is stored as a key too. Releasing it sets its timer, and it is spent when that falls due.

import { type Ending, remainsOf } from '../../language/pages/page.ts';
import type { ThrottleRule } from '../effects.ts';
import { createCall } from '../scheduling/calls.ts';
import { advanceLane } from '../scheduling/lanes.ts';
import { endLineage, lineageAfter, noteHeldBack } from '../scheduling/loops.ts';
import { openingOf, pace } from '../scheduling/stocks.ts';
import { chainOf, createRun, enqueue } from '../scheduling/turns.ts';
import type { Machine } from '../state/machine.ts';
import type { Delay, Group, Key, KeyName, Run, SpentKey } from '../state/state.ts';
import { giveResults, resultsOfRow } from '../steps/lane-results.ts';
import { kindOf } from './key-list.ts';

export function newNonce(machine: Machine): string {
  return machine.ports.uuid().replaceAll('-', '').slice(-24);
}

/** No caller can post the key of an `execute`, so it gets a nonce only if a placeholder asks for its text. */
export function keyTextOf(machine: Machine, key: KeyName): string {
  key.nonce ||= newNonce(machine);
  return machine.ports.keyText(key.id, key.nonce);
}

export function liveKey(machine: Machine, id: number): Key | undefined {
  return id > machine.core.floor ? machine.keys.find(id) : undefined;
}

function groupOf(machine: Machine, { leader }: Key): Group | undefined {
  return leader === undefined ? undefined : (machine.keys.find(leader) ?? machine.spentKeys.get(leader)).group;
}

function liveMembers(machine: Machine, group: Group | undefined): Key[] {
  return (group?.members ?? []).flatMap((id) => liveKey(machine, id) ?? []);
}

function timeOf(key: Key): number | undefined {
  return key.delay ? (key.delay.due ?? undefined) : key.expires;
}

function count(machine: Machine, key: Key, change: 1 | -1): void {
  machine.core.counts[kindOf(key)] += change;
  if (change > 0) machine.keyList.add(key);
  else machine.keyList.remove(key);
}

/** What became of the other keys of a group that is spent. Only a key that was posted has a `use`. */
export function endingOfGroup(machine: Machine, { members }: Group): Ending {
  return members.some((id) => machine.spentKeys.peek(id)?.use) ? 'answeredElsewhere' : 'timedOut';
}

/** Stores a new, held key. False if its group has been spent, which cancels it at once. */
export function addKey(machine: Machine, run: Run, key: Key): boolean {
  machine.keys.add(key.id, key);
  if (key.groupName === undefined) return true;
  const perRow = run.phase === 'rowPass';
  key.leader = run.groups.find(([name, , ofRow]) => name === key.groupName && ofRow === perRow)?.[1];
  if (key.leader === undefined) {
    key.leader = key.id;
    key.group = { members: [], spent: false, left: false };
    run.groups.push([key.groupName, key.id, perRow]);
  }
  const group = groupOf(machine, key);
  if (group?.spent) {
    spendKey(machine, key, 'cancelled', { ending: key.nonce ? endingOfGroup(machine, group) : undefined });
    return false;
  }
  group?.members.push(key.id);
  if (key.delay && group?.left) releaseKey(machine, key);
  return true;
}

/** Makes the target's run now. It is held back as it is about to begin. */
function fallIntoStock(machine: Machine, key: Key, delay: Delay): void {
  const rule = delay.throttle as ThrottleRule;
  delay.throttle = undefined;
  pace(machine, fallDue(machine, key) as Run, rule);
}

/**
 * If the key's throttle has a `during` that is closed now, sets the key's timer for when it opens, and gives true. With
 * `always`, it sets the timer even if the throttle is open.
 */
export function awaitOpening(machine: Machine, { id, delay }: Key, always = false): boolean {
  if (!delay?.throttle) return false;
  const due = openingOf(machine, delay.throttle);
  const isClosed = due > machine.ports.now();
  if (!isClosed && !always) return false;
  if (isClosed) noteHeldBack(machine, delay);
  if (delay.opens !== undefined) machine.timers.clear(delay.opens, id);
  delay.opens = due;
  machine.timers.set({ due, id, kind: 'opening' });
  return true;
}

export function reachOpening(machine: Machine, key: Key): void {
  const { delay } = key;
  if (!delay?.throttle) return;
  delay.opens = undefined;
  if (awaitOpening(machine, key)) return;
  if (delay.throttle.limit === 0) fallIntoStock(machine, key, delay);
  else machine.outbox.post({ type: 'throttle', rule: delay.throttle, ticket: key.id });
}

export function releaseKey(machine: Machine, key: Key): void {
  if (!key.held) return;
  if (key.delay?.lane) machine.runs.get(key.delay.lane.parent).openLanes++;
  // With no group, nothing can cancel a row's throttled target, so it need not be a key while it waits.
  if (key.delay?.lane && key.leader === undefined) {
    fallIntoStock(machine, key, key.delay);
    return;
  }
  if (key.delay?.lane) key.delay.results = resultsOfRow(machine.runs.get(key.delay.lane.parent));
  key.held = false;
  count(machine, key, 1);
  const due = timeOf(key);
  if (due !== undefined) machine.timers.set({ due, id: key.id, kind: 'key' });
  const rule = key.delay?.throttle;
  // A throttle with no limit uses a timer even if it is open now. Spending the key here would cancel its group in the
  // middle of a step.
  if (rule && !awaitOpening(machine, key, rule.limit === 0))
    machine.outbox.post({ type: 'throttle', rule, ticket: key.id });
  const group = key.delay ? undefined : groupOf(machine, key);
  if (!group || group.left) return;
  // Once a key is out, the delays in its group are its timeout, and must be set even if the step then fails.
  group.left = true;
  for (const member of liveMembers(machine, group)) if (member.delay) releaseKey(machine, member);
}

/** Releases those of `ids` that a caller could post. */
export function releaseKeys(machine: Machine, ids: number[]): void {
  for (const id of ids) {
    const key = liveKey(machine, id);
    if (key && !key.delay) releaseKey(machine, key);
  }
}

/** Ends a key's life. Using one cancels the rest of its group. */
export function spendKey(
  machine: Machine,
  key: Key,
  state: SpentKey['state'],
  { use, at = machine.ports.now(), ending = 'withdrawn' }: Pick<SpentKey, 'use' | 'at' | 'ending'> = {},
): void {
  const group = groupOf(machine, key);
  machine.keys.delete(key.id);
  if (key.delay && state !== 'used') endLineage(machine, key.delay);
  // Nobody can post a key that has no nonce, so it is remembered only if its group or its throttle may look it up.
  if (key.nonce || key.group || key.delay?.throttle) {
    const spent = machine.spentKeys.add(key.id, { state, nonce: key.nonce, group: key.group, use });
    if (key.nonce) spent.at = at;
    if (key.nonce && state === 'cancelled') spent.ending = ending;
    if (key.page) spent.page = remainsOf(key.page);
  }
  if (!key.held) {
    count(machine, key, -1);
    const due = timeOf(key) ?? key.delay?.opens;
    if (due !== undefined) machine.timers.clear(due, key.id);
    if (key.delay?.lane && state !== 'used') advanceLane(machine, key.delay.lane, null);
  }
  if (!group || state !== 'used') return;
  group.spent = true;
  const others = use ? 'answeredElsewhere' : key.delay ? 'timedOut' : 'withdrawn';
  for (const member of liveMembers(machine, group)) spendKey(machine, member, 'cancelled', { at, ending: others });
}

/** A key's time has come: a delayed step is queued, and any other key expires. Gives the step's run. */
export function fallDue(machine: Machine, key: Key): Run | undefined {
  const { delay } = key;
  spendKey(machine, key, delay ? 'used' : 'expired', { at: timeOf(key) });
  if (!delay) {
    machine.log.note('key_expired', null, `The key "${key.name}" expired.`);
    return undefined;
  }
  const target = { step: key.step, from: key.from, via: key.name, with: key.with, payload: delay.payload };
  if (delay.lane) {
    const { call, root } = machine.runs.get(delay.lane.parent);
    const run = createRun(machine, target, call, root);
    advanceLane(machine, delay.lane, chainOf(run));
    giveResults(machine, run, delay.results);
    return run;
  }
  const run = createRun(machine, target, createCall(machine, delay, false, lineageAfter(key, delay)).id);
  enqueue(machine, run);
  return run;
}

/** Settles what is due of one key and its group, however long the queue of other timers. */
export function settleKey(machine: Machine, key: Key): void {
  const now = machine.ports.now();
  const members = key.leader === undefined ? [key] : liveMembers(machine, groupOf(machine, key));
  const due = members.filter((member) => !member.held && (timeOf(member) ?? Number.POSITIVE_INFINITY) <= now);
  for (const member of due.sort((a, b) => (timeOf(a) ?? 0) - (timeOf(b) ?? 0))) {
    if (liveKey(machine, member.id)) fallDue(machine, member);
  }
}
