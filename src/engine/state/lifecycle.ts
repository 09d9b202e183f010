// An instance from its first record to its tombstone.

import type { LogLevel } from '../../language/definition/schema.ts';
import { allWholeFiles, removalOf } from '../files/whole-files.ts';
import { cancelChildren, reportToParent } from '../scheduling/children.ts';
import { isCalledOff, isHalted } from '../scheduling/outbox.ts';
import type { Start, Status, Summary } from '../views.ts';
import { Machine } from './machine.ts';
import type { Core, Run } from './state.ts';

/** The id of the call that started the instance, which is the first id to be given out. */
export const FIRST_CALL = 1;
/** Each run is read with its memory, which may be large. */
const RUNS_AT_ONCE = 4;
/** The index normally hears of each failure before the next, so more times are needed only while it is out of reach. */
const FAILURE_TIMES = 10;
/** Only an instance that moves again and again has more than one. */
const WITHDRAWAL_TIMES = 10;

type Identity = Pick<Start, 'workflow' | 'version' | 'trigger' | 'parent' | 'test'> & { startKey?: string | null };

export function newCore(
  { workflow, version, trigger, startKey, parent, test }: Identity,
  logLevel: LogLevel,
  now: number,
): Core {
  return {
    workflow,
    version,
    trigger,
    startKey: startKey ?? null,
    parent: parent ?? null,
    test,
    created: now,
    updated: now,
    finished: null,
    revision: 0,
    logLevel,
    retentionMs: null,
    lastId: 0,
    floor: 0,
    movedCall: null,
    turn: null,
    queue: null,
    parked: null,
    counts: { runs: 0, keys: 0, timers: 0, files: 0 },
    outbox: { first: 0, next: 0, routes: [], segmentBytes: 0 },
    copies: [],
    logSeq: 0,
    warnings: [],
    error: null,
    streaming: null,
    recoveries: 0,
    reported: false,
    heard: 0,
    cancelled: false,
    eraseAt: null,
    erased: null,
    secrets: null,
    data: { value: {} },
    http: { value: {} },
    returned: { value: {} },
  };
}

export function statusOf(core: Core): Status {
  const { cancelled, parked, turn, queue, counts } = core;
  if (cancelled) return 'cancelled';
  if (core.paused !== undefined) return 'paused';
  if (parked || isHalted(core)) return 'failed';
  if (turn || queue) return 'running';
  return counts.runs + counts.keys + counts.timers > 0 ? 'waiting' : 'completed';
}

/**
 * Whether some step is part-way through: at work, queued, or waiting for a retry, a child or its throttled rows.
 * One that has failed is not, and nor is one that only waits for a failed one.
 */
export function isMidStep({ core, runs }: Machine): boolean {
  if (isHalted(core)) return false;
  if (core.turn || core.queue) return true;
  if (!core.parked) return core.counts.runs > 0;
  const goesOn = ({ state, openLanes, stalled }: Run): boolean =>
    state === 'waiting' || (state === 'joining' && openLanes > stalled);
  for (let after = core.floor; ; ) {
    const page = runs.list(after, RUNS_AT_ONCE);
    const last = page.at(-1);
    if (!last) return false;
    if (page.some(goesOn)) return true;
    after = last.id;
  }
}

/**
 * Cancels every run, key, timer and child, and calls off what they have yet to send. Their records stay, under the
 * floor, until the instance is erased.
 */
export function stopEverything(machine: Machine): void {
  const { core } = machine;
  cancelChildren(machine);
  for (const copy of core.copies.splice(0)) machine.outbox.post({ type: 'dropSource', copy });
  if (core.counts.keys > 0) {
    core.withdrawals = (core.withdrawals ?? []).slice(1 - WITHDRAWAL_TIMES);
    core.withdrawals.push([core.floor, core.lastId, machine.ports.now()]);
  }
  core.floor = core.lastId;
  delete core.forks;
  core.turn = core.queue = core.parked = core.streaming = core.movedCall = core.error = null;
  core.counts = { ...core.counts, runs: 0, keys: 0, timers: 0 };
  machine.outbox.resume();
  machine.timers.forget();
  machine.busy.forget();
  machine.portions.clear();
  machine.results.clear();
}

/** Call it before `core.error` is set. Any number of runs that fail before the next retry are one failure. */
export function countFailure(core: Core, time: number): void {
  if (core.error && core.failures) return;
  const { count = 0, times = [] } = core.failures ?? {};
  core.failures = { count: count + 1, times: [...times, time].slice(-FAILURE_TIMES) };
}

export function cancel(machine: Machine): boolean {
  const { core } = machine;
  if (core.finished !== null) return core.cancelled;
  stopEverything(machine);
  core.cancelled = true;
  delete core.paused;
  core.reported = false;
  return true;
}

/** Notes, before a commit, that the instance has finished or come to rest on a failure. */
export function noteOutcome(machine: Machine): void {
  const { core } = machine;
  const status = statusOf(core);
  if (core.turn || core.queue || status === 'running' || status === 'waiting' || status === 'paused') return;
  reportToParent(machine, status);
  if (status === 'failed' || core.finished !== null) return;
  core.finished = machine.ports.now();
  delete core.sources;
  if (core.retentionMs !== null) core.eraseAt ??= core.finished + core.retentionMs;
  machine.log.note('instance_finished', null, `Instance ${status}.`);
}

/** All that the index needs to count the instance, with none of its data. */
function lastSummaryOf({ core, ports }: Machine): Summary {
  const { workflow, version, beganIn, trigger, created, finished, failures = { count: 0, times: [] } } = core;
  return {
    ...{ id: ports.instance, revision: core.revision + 1, workflow, version, trigger, status: statusOf(core) },
    ...{ beganIn, created, updated: ports.now(), finished, failures, erased: true },
    ...{ startKey: null, error: null, warnings: [], labels: {}, fields: [], files: [] },
  };
}

/**
 * Replaces the instance with a tombstone, which keeps only the letters that others await and, if `manner` is
 * 'replying', the start's reply. `listed` says that the index has the instance as it finished.
 */
export function erase(machine: Machine, manner: NonNullable<Core['erased']>, listed: boolean): Machine {
  const { core, records, ports } = machine;
  cancel(machine);
  noteOutcome(machine);
  const uncounted = core.erased || listed ? core.uncounted : lastSummaryOf(machine);
  // What is saved lies among the instance's own objects in R2, which are removed all together.
  for (const file of allWholeFiles(machine)) if (file.upload) machine.outbox.post(removalOf(file));
  const reply = manner === 'replying' ? machine.replies.find(FIRST_CALL) : undefined;
  const letters = machine.outbox.letters
    .list(null, Number.MAX_SAFE_INTEGER)
    .filter((letter) => !isCalledOff(core, letter));
  records.wipe();
  const identity = { ...core, parent: undefined, startKey: core.startKey === null ? null : '' };
  const { finished, cancelled, lastId } = core;
  const remains = {
    ...newCore(identity, 'off', ports.now()),
    finished,
    cancelled,
    lastId,
    floor: lastId,
    erased: manner,
    began: core.began ?? core.created,
    uncounted,
    fileless: core.fileless,
  };
  const tombstone = new Machine(records, ports, remains);
  if (reply) tombstone.replies.add(FIRST_CALL, reply);
  for (const { token, message } of letters) {
    if (['start', 'notify', 'keystore', 'dropUpload'].includes(message.type)) tombstone.outbox.add({ token, message });
  }
  tombstone.log.events.push(...machine.log.events);
  return tombstone;
}
