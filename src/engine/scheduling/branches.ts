// The branches of a `parallel`. Each is a lane under the run that forked, which waits until all have come to rest.
//
// A run that fails in a branch is not parked for an operator. It is left stuck where it is, and so is each run between
// it and the fork, once nothing else goes on under that run. The run that forked then fails in their place. A retry of
// that run frees them, and its `onError` throws them away.
import { Failure } from '../../language/failure.ts';
import { cloneJson, type Json, type JsonObject, setOwn } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import type { Machine } from '../state/machine.ts';
import type { Fork, Run, Target } from '../state/state.ts';
import type { Flow } from '../steps/operation.ts';
import { sizeOf } from '../storage/size.ts';
import { advanceLane, branchOf, laneUnder } from './lanes.ts';
import { chainOf, createRun, wake } from './turns.ts';

export type Branch = Omit<Target, 'from' | 'error'> & { via: string };

/** Each branch stores its own copy of its payload. */
const PAYLOADS_BYTES = 2 * LIMITS.dataBytes;

/** A step that forks into itself multiplies long before it is too deep, and all of its runs are open together. */
function countRecursive(machine: Machine, run: Run, change: number): void {
  const root = machine.runs.get(run.root);
  const open = (root.recursiveBranches ?? 0) + change;
  if (open > LIMITS.recursiveBranches) {
    const cause = `A parallel that leads back to its own step would have over ${LIMITS.recursiveBranches} branches open.`;
    throw new Failure('limit_exceeded', `${cause} End the recursion sooner, or use a forEach.`);
  }
  root.recursiveBranches = open;
}

export function fork(machine: Machine, run: Run, branches: Branch[]): void {
  const lane = laneUnder(machine, run);
  const bytes = sizeOf(branches as unknown as Json, PAYLOADS_BYTES);
  if (bytes > PAYLOADS_BYTES) throw new Failure('limit_exceeded', "The branches' payloads are over 32 MiB together.");
  if (lane.recursive) countRecursive(machine, run, branches.length);
  machine.spend(bytes);
  const names = branches.map(({ via }) => via);
  run.fork = { names, open: names.length, stuck: [], recursive: lane.recursive };
  machine.log.note('branches_began', run, `Running side by side: ${names.join(', ')}.`);
  for (const branch of branches) {
    const first = createRun(machine, { ...branch, from: run.step }, run.call, run.root);
    advanceLane(machine, { ...lane, branch: branch.via }, chainOf(first));
  }
}

/** The stuck runs that are directly under this one. */
export function stuckUnder(machine: Machine, run: Run): Run[] {
  if (!run.fork && !run.stuck) return [];
  return [...(run.fork?.stuck ?? []), ...(run.stuck ?? [])].map((id) => machine.runs.get(id));
}

/** The run that failed: this one, or one that it is stuck behind. */
function causeOf(machine: Machine, run: Run): Run {
  const [first = run.id] = run.stuck?.toSorted((one, other) => one - other) ?? [];
  return first === run.id ? run : causeOf(machine, machine.runs.get(first));
}

/** Of several, the failure of the first branch as they are written, so that it does not depend on timing. */
function failureOf(machine: Machine, { names, stuck }: Fork): Failure {
  const runs = new Map(stuck.map((id) => machine.runs.get(id)).map((run) => [run.lane?.branch, run]));
  const [branch = '', ...others] = names.filter((name) => runs.has(name));
  const { error = {}, authored } = causeOf(machine, runs.get(branch) as Run).failure ?? {};
  const { message, step, stepName, ...details } = error;
  const also = others.length > 0 ? ` Also failed: ${others.map((name) => `"${name}"`).join(', ')}.` : '';
  // An author's own message is meant for the caller, as it was written.
  const where = authored ? '' : ` This was in the branch "${branch}", at its step "${stepName}".${also}`;
  const { workflow: _id, workflowName: _name, instance: _instance, date: _date, ...kept } = details;
  const code = authored ? 'failed' : (error.code as Failure['code']);
  return new Failure(code, `${message}${where}`, { ...kept, branch, branchStep: step ?? null });
}

/** Lets each failed run go on from where it failed. A run that was stuck behind one waits for it, as before. */
function free(machine: Machine, ids: number[]): void {
  for (const run of ids.map((id) => machine.runs.get(id))) {
    if (run.state === 'failed') {
      wake(machine, run);
      // Like a parked run, it goes back to where it failed when its turn comes.
      run.state = 'failed';
    } else free(machine, run.stuck ?? []);
    run.stuck = undefined;
  }
}

export function forgetFork(machine: Machine, run: Run): void {
  if (!run.fork) return;
  if (run.fork.recursive) countRecursive(machine, run, -run.fork.names.length);
  for (const name of run.fork.names) run.locals.set(`branch.${name}`, undefined);
  run.fork = undefined;
}

/** Waits until the branches have come to rest, and then fails or hands what they returned to `keep`. */
export function joinBranches(machine: Machine, run: Run, keep: (results: JsonObject) => void): Flow {
  const fork = run.fork as Fork;
  if (fork.reported) free(machine, fork.stuck.splice(0));
  fork.reported = undefined;
  if (fork.open > fork.stuck.length) {
    run.state = 'waiting';
    return 'stop';
  }
  if (fork.stuck.length > 0) {
    fork.reported = true;
    throw failureOf(machine, fork);
  }
  const results: JsonObject = {};
  for (const name of fork.names) {
    const returned = run.locals.value[`branch.${name}`];
    // Copied, since the stores may change it, and must not share a part with it.
    setOwn(results, name, returned === undefined ? {} : cloneJson(returned));
  }
  keep(results);
  forgetFork(machine, run);
  machine.log.note('branches_joined', run, 'All the branches are done.', results);
  return 'next';
}

/** If the run is in a branch, changes what that branch has returned, and gives true. */
export function returnInBranch(machine: Machine, run: Run, change: (earlier?: Json) => Json | undefined): boolean {
  const lane = branchOf(machine, run);
  if (!lane) return false;
  const { locals } = machine.runs.get(lane.parent);
  const key = `branch.${lane.branch}` as const;
  const earlier = locals.value[key];
  locals.set(key, change(earlier));
  if (locals.size <= 2 * LIMITS.dataBytes) return true;
  locals.set(key, earlier);
  throw new Failure('limit_exceeded', 'What the branches have returned is too large. Together it may be 16 MiB.');
}
