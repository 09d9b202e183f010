// Clears up after a deleted workflow. If that was by force it cancels the instances, however many more there are than
// one request can reach. Then it erases the subscribers.
import type { Sliced } from '../../platform/chores.ts';
import type { Position } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { readWorkflow } from '../catalog/workflows.ts';
import { mailingOf } from '../email/subscriptions.ts';
import { cancelSlice } from '../instances/live.ts';
import { beginJob, type Job } from '../jobs/jobs.ts';

/** By then no isolate starts the workflow from its cache, and the last that were started are in the index. */
export const FIRST_PASS_MS = 10_000;
const NEXT_PASS_MS = 60_000;
const PASSES = 10;

export interface Sweep {
  workflow: string;
  uid: string;
  force: boolean;
  /** The job that erases the instances, if that was asked for. */
  erasing?: Job | undefined;
  pass: number;
  /** How many this pass has found so far, and where it has got to. */
  found: number;
  after?: Position;
}

/** It is begun before the deletion, so that no crash falls between the two. If none follows, it does nothing. */
export async function sweepSlice(env: Env, sweep: Sweep): Promise<Sliced<Sweep>> {
  const successor = await readWorkflow(env, sweep.workflow);
  const nextPass = { progress: { ...sweep, pass: sweep.pass + 1, found: 0, after: undefined }, pauseMs: NEXT_PASS_MS };
  // Not deleted, or not yet.
  if (successor?.uid === sweep.uid) return sweep.pass === 1 ? nextPass : null;
  if (sweep.erasing) await beginJob(env, sweep.erasing, 0);
  if (sweep.force) {
    const slice = await cancelSlice(env, { formerly: sweep.workflow, successor }, sweep.after);
    const found = sweep.found + slice.found;
    if (slice.next) return { progress: { ...sweep, found, after: slice.next }, pauseMs: 0 };
    if (found > 0 && sweep.pass < PASSES) return nextPass;
  }
  await mailingOf(env, sweep.uid).erase();
  return null;
}
