// Deleting depends on which instances are live. The index says where to look, and the instances have the last word.

import { LIVE, type Status } from '../../engine/views.ts';
import { Failure } from '../../language/failure.ts';
import { wait } from '../../platform/clock.ts';
import type { Position } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { listWorkflowIds } from '../catalog/workflows.ts';
import { index, type LiveRow, type Selection } from '../index/index.ts';
import { askInstance } from './client.ts';

/** An instance is indexed once it rests or has run for a second, by a write that waits a fifth of a second for others. */
export const INDEX_LAG_MS = 1500;
const AT_ONCE = 25;
/** Well inside the subrequests that one request or alarm may make, even if every call is tried three times. */
const ASKED = 250;

export function indexCatchesUp(env: Env): Promise<void> {
  return wait(env.clock, INDEX_LAG_MS);
}

function isLive(status: Status | null): boolean {
  return LIVE.some((live) => live === status);
}

/** Asks a few at a time, until one says yes. */
async function findAmong<Row>(rows: Row[], ask: (row: Row) => Promise<boolean>): Promise<Row | undefined> {
  for (let start = 0; start < rows.length; start += AT_ONCE) {
    const found = (await Promise.all(rows.slice(start, start + AT_ONCE).map(ask))).indexOf(true);
    if (found >= 0) return rows[start + found];
  }
  return undefined;
}

/** With more candidates than are asked, the answer is yes. */
export async function anyLive(env: Env, selection: Selection): Promise<boolean> {
  const rows = await index.listLive(env, selection, { limit: ASKED });
  const live = await findAmong(rows, async ({ id }) => isLive(await askInstance(env, id, 'status')));
  return live !== undefined || rows.length > ASKED;
}

/** A running or waiting test whose own copy of the draft lists one of these credential sets' ids or names. */
export async function findTestListing(env: Env, names: string[]): Promise<LiveRow | undefined> {
  await indexCatchesUp(env);
  const rows = await index.listLive(env, { testsOf: await listWorkflowIds(env) }, { limit: ASKED });
  return findAmong(rows, async ({ id }) => {
    const draft = await askInstance(env, id, 'draft');
    return draft?.credentials?.some((name) => names.includes(name)) ?? false;
  });
}

/** An instance started a moment ago is not in the index yet, so a first "no" is checked again. */
export async function refuseIfLive(env: Env, selection: Selection, remedy: string): Promise<void> {
  if ((await anyLive(env, selection)) || (await indexCatchesUp(env).then(() => anyLive(env, selection)))) {
    throw new Failure('has_live_instances', `It has instances that are running, waiting, paused or failed. ${remedy}`);
  }
}

/** Cancels one slice of a selection. An instance that can't be reached stays live in the index, for a later pass. */
export async function cancelSlice(
  env: Env,
  selection: Selection,
  after?: Position,
): Promise<{ found: number; next?: Position }> {
  const rows = await index.listLive(env, selection, { limit: ASKED, after });
  const last = rows.length > ASKED ? rows.at(-1) : undefined;
  for (let start = 0; start < rows.length; start += AT_ONCE) {
    const group = rows.slice(start, start + AT_ONCE);
    await Promise.allSettled(group.map(({ id }) => askInstance(env, id, 'notify', { type: 'cancel' })));
  }
  return { found: rows.length, next: last && [last.created, last.id] };
}
