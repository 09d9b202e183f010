// A job is the chore that does one thing to every instance that a filter matches. It first lists them all, so that it
// knows how many there are and never takes in one that matches only later. It then works through that list at the pace
// asked for.
//
// An instance remembers the jobs that it has obeyed, so a slice that runs again after a crash acts on none twice.

import pMap from 'p-map';
import { DAY_MS } from '../../language/time/periods.ts';
import { type ChoreStorage, choreNamed, type Sliced } from '../../platform/chores.ts';
import { wait } from '../../platform/clock.ts';
import type { Position } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { addJob, forgetJob, listedTask, type NewJob, readJob, reportProgress } from '../catalog/jobs.ts';
import type { JobCounts } from '../catalog/tables.ts';
import { readWorkflow } from '../catalog/workflows.ts';
import { index, instanceFilter, isOwner, type Owner } from '../index/index.ts';
import { askInstance } from '../instances/client.ts';

/** The list is stored in pages of this many ids, and a slice takes no more than one. */
const PAGE = 250;
const PAGES_LISTED_AT_ONCE = 20;
const AT_ONCE = 25;
const REFUSALS_KEPT = 50;
/** With pauses that double up to a minute, about ten minutes of trying. */
const MOST_TRIES = 15;
const LONGEST_PAUSE_MS = 60_000;
const KEPT_MS = 30 * DAY_MS;

export interface Job extends NewJob {
  /** For the job that erases a deleted workflow's instances. */
  deleted?: Owner | undefined;
  phase: 'listing' | 'acting' | 'ended';
  /** How far the listing has got in the index, and how many pages it has stored. */
  after?: Position | undefined;
  pages: number;
  /** The next id to act on. */
  page: number;
  place: number;
  /** The instances of the last slice that were out of reach, and how often they have been tried. */
  unreached: string[];
  tries: number;
}

type Reason = Omit<JobCounts['refusals'][number], 'instance'>;
type Verdict = 'done' | 'unreached' | Reason;

const GONE: Reason = { code: 'not_found', message: 'It has been erased.' };
const OUT_OF_REACH: Reason = { code: 'unavailable', message: 'It stayed out of reach, and may not have been changed.' };

export function newJob(job: Omit<NewJob, 'counts'>, deleted?: Owner): Job {
  const counts = { matched: 0, done: 0, refused: 0, refusals: [] };
  return { ...job, counts, deleted, phase: 'listing', pages: 0, page: 0, place: 0, unreached: [], tries: 0 };
}

/** False if a job with this id had been begun already. Its chore is begun first, so a listed job always does its work. */
export async function beginJob(env: Env, job: Job, pauseMs: number): Promise<boolean> {
  await choreNamed<'instances', Job>(env, job.id).beginOnce('instances', job, pauseMs);
  return addJob(env, job);
}

async function list(env: Env, job: Job, storage: ChoreStorage): Promise<void> {
  const filter = instanceFilter.parse(job.task.filter);
  const { deleted: owner } = job;
  // The listing begins a moment after the job was asked for. Only a deleted workflow's stragglers are meant as well.
  if (!owner) filter.to = Math.min(filter.to ?? job.created, job.created);
  for (let left = PAGES_LISTED_AT_ONCE; left > 0 && job.phase === 'listing'; left--) {
    const { rows, next } = await index.listInstances(env, filter, {
      limit: PAGE,
      after: job.after,
      descending: false,
      owner,
    });
    // A new workflow may have taken the deleted one's id.
    const successor = owner && (await readWorkflow(env, owner.id));
    const ids = rows.filter((row) => !(successor && isOwner(successor, row))).map(({ id }) => id);
    if (ids.length > 0) storage.put(`page ${job.pages++}`, ids);
    job.counts.matched += ids.length;
    job.after = next;
    if (!next) job.phase = 'acting';
  }
}

function takeNext(job: Job, storage: ChoreStorage): string[] {
  if (job.unreached.length > 0) return job.unreached;
  const page = storage.get<string[]>(`page ${job.page}`) ?? [];
  const ids = page.slice(job.place, job.place + job.task.perSecond);
  job.place += ids.length;
  if (job.place === page.length) Object.assign(job, { page: job.page + 1, place: 0 });
  return ids;
}

/** Gives how long to pause before the next slice. */
async function act(env: Env, job: Job, storage: ChoreStorage): Promise<number> {
  const { task, counts } = job;
  const { action, version } = task;
  const operation = { action, version, filter: instanceFilter.parse(task.filter), idempotencyKey: job.id };
  const ids = takeNext(job, storage);
  const began = env.clock.now();
  const untilTurn = (place: number): number => Math.max(0, began + (place * 1000) / task.perSecond - env.clock.now());
  const actOn = async (instance: string, place: number): Promise<Verdict> => {
    await wait(env.clock, untilTurn(place));
    const operated = await askInstance(env, instance, 'operate', operation).catch(() => undefined);
    if (operated === undefined) return job.tries < MOST_TRIES ? 'unreached' : OUT_OF_REACH;
    // An erased instance is soon forgotten, along with the job that erased it.
    if (operated === null) return action === 'erase' ? 'done' : GONE;
    return operated.refusal ?? 'done';
  };
  const verdicts = await pMap(ids, actOn, { concurrency: AT_ONCE });
  job.unreached = ids.filter((_, place) => verdicts[place] === 'unreached');
  job.tries = job.unreached.length > 0 ? job.tries + 1 : 0;
  for (const [place, verdict] of verdicts.entries()) {
    if (verdict === 'done') counts.done++;
    else if (verdict !== 'unreached' && counts.refused++ < REFUSALS_KEPT)
      counts.refusals.push({ instance: ids[place] as string, ...verdict });
  }
  return job.tries > 0 ? Math.min(500 * 2 ** job.tries, LONGEST_PAUSE_MS) : untilTurn(ids.length);
}

export async function jobSlice(env: Env, stored: Job, storage: ChoreStorage): Promise<Sliced<Job>> {
  const job = structuredClone(stored);
  if (job.phase === 'ended') return forgetJob(env, job.id).then(() => null);
  // The call that made the job may have broken off before it could list it.
  const { status } = (await readJob(env, job.id)) ?? { status: 'running' };
  let pauseMs = 0;
  if (status === 'running' && job.phase === 'listing') await list(env, job, storage);
  else if (status === 'running') pauseMs = await act(env, job, storage);
  const { matched, done, refused } = job.counts;
  const goesOn = await reportProgress(env, job, job.phase === 'acting' && done + refused === matched);
  if (goesOn) return { progress: job, pauseMs };
  return { progress: { ...job, task: listedTask(job), phase: 'ended' }, pauseMs: KEPT_MS };
}
