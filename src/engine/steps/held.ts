// What a run holds back until its step, or its row, ends without failing: targets, delays, and the keys of a reply.
import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import { addKey, liveKey, releaseKey, releaseKeys, spendKey } from '../keys/keys.ts';
import type { Machine } from '../state/machine.ts';
import type { Key, Run, Target } from '../state/state.ts';

const HELD = {
  step: { targets: 'stepTargets', keys: 'stepKeys' },
  row: { targets: 'rowTargets', keys: 'rowKeys' },
} as const;

function holderOf(run: Run): (typeof HELD)[keyof typeof HELD] {
  return run.phase === 'rowPass' ? HELD.row : HELD.step;
}

export function holdTarget(run: Run, target: Target): void {
  const { targets } = holderOf(run);
  // One target is within the limit already; measuring begins with the second.
  if (run.locals.value[targets] && run.locals.size > 2 * LIMITS.dataBytes) {
    throw new Failure('limit_exceeded', 'The payloads that this step has queued are over 32 MiB together.');
  }
  run.locals.append(targets, target);
}

export function holdKey(machine: Machine, run: Run, key: Key): void {
  if (addKey(machine, run, key) && key.held) run.locals.append(holderOf(run).keys, key.id);
}

/** At the end of a pass: sets its delays and releases its keys, and gives its targets to be queued. */
export function releaseHeld(machine: Machine, run: Run): Target[] | undefined {
  const holder = holderOf(run);
  const { [holder.keys]: keys, [holder.targets]: targets } = run.locals.value;
  for (const id of keys ?? []) {
    const key = liveKey(machine, id);
    if (key) releaseKey(machine, key);
  }
  // After its last pass the run is thrown away, so only a row has to leave room for the next.
  if (holder === HELD.step) return targets;
  if (keys) run.locals.set(holder.keys, undefined);
  if (targets) run.locals.set(holder.targets, undefined);
  return targets;
}

function heldKeys({ locals }: Run): number[] {
  return [locals.value.stepKeys ?? [], locals.value.rowKeys ?? []].flat();
}

/** Call it when the reply leaves before the step has ended, so that the keys in it can be used. */
export function releaseReplyKeys(machine: Machine, run: Run): void {
  releaseKeys(machine, heldKeys(run));
}

/** A failure was handled: what the step returned still reaches the caller, and the rest never happens. */
export function dropHeld(machine: Machine, run: Run): void {
  releaseReplyKeys(machine, run);
  cancelHeld(machine, run);
}

export function cancelHeld(machine: Machine, run: Run): void {
  for (const id of heldKeys(run)) {
    const key = liveKey(machine, id);
    if (key?.held) spendKey(machine, key, 'cancelled');
  }
}
