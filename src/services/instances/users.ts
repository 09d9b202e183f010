// Which live workflows would break if a workflow or one of its versions were deleted.
import pMap from 'p-map';
import { workflowReferences } from '../../language/definition/reads.ts';
import { Failure } from '../../language/failure.ts';
import { walk } from '../../language/json/json.ts';
import { segmentsOf } from '../../language/json/pointer.ts';
import type { Env } from '../../platform/env.ts';
import { loadVersion } from '../catalog/published.ts';
import { listReferring, type Referrer } from '../catalog/versions.ts';
import { anyLive } from './live.ts';

export const USERS_SHOWN = 20;

/** Whether a `run` or `move` in it names this very version. */
async function pins(env: Env, user: Referrer, id: string, version: number): Promise<boolean> {
  const { definition } = await loadVersion(env, user.workflow, user.version);
  return workflowReferences(definition).some(({ id: named, path }) => {
    const pinned = walk(definition as never, segmentsOf(path).with(-1, 'version'));
    return named === id && String(pinned) === String(version);
  });
}

/** One for each workflow: the version that new instances run, or else its older ones if any instance is still on them. */
async function liveAmong(env: Env, referrers: Referrer[]): Promise<Referrer[]> {
  const workflows = [...new Set(referrers.map(({ workflow }) => workflow))];
  const live = async (workflow: string): Promise<Referrer[]> => {
    const versions = referrers.filter((one) => one.workflow === workflow);
    const current = versions.find((one) => one.current);
    return current ? [current] : (await anyLive(env, { versions })) ? versions.slice(0, 1) : [];
  };
  return (await pMap(workflows, live, { concurrency: 4 })).flat();
}

/** With a `version`, only those that name it count, unless `isLast` says that it leaves the workflow with none. */
export async function refuseIfUsed(env: Env, id: string, only?: { version: number; isLast: boolean }): Promise<void> {
  const referrers: Referrer[] = [];
  for (const user of await listReferring(env, id)) {
    const goesToo = user.workflow === id && (!only || user.version === only.version);
    if (!goesToo && (!only || only.isLast || (await pins(env, user, id, only.version)))) referrers.push(user);
  }
  const usedBy = (await liveAmong(env, referrers)).slice(0, USERS_SHOWN);
  if (usedBy.length === 0) return;
  const names = usedBy.map(
    ({ workflow, name, current }) => `${current ? '' : 'unfinished instances of '}"${name}" (${workflow})`,
  );
  throw new Failure('workflow_in_use', `It is used by ${names.join(', ')}. Change those first, or add force=true.`, {
    usedBy: usedBy.map(({ workflow, name, version }) => ({ workflow, name, version })),
  });
}
