// All that a migration has to wait for: the two versions, and a search through what may be very many keys.
import { Migration } from '../engine/migration/migration.ts';
import { wait } from '../platform/clock.ts';
import type { Env } from '../platform/env.ts';
import { findWorkflow, findWorkflowAfresh, type PublishedWorkflow, stateOf } from '../services/catalog/published.ts';
import type { Driver } from './driver.ts';
import { loadContext } from './ports.ts';

/** The version may have been published a moment ago, in another isolate. */
async function findWith(env: Env, id: string, version: number): Promise<PublishedWorkflow | null> {
  const cached = await findWorkflow(env, id);
  return stateOf(cached, version) === 'ready' ? cached : findWorkflowAfresh(env, id);
}

/** Gives the reason instead if the version can't be migrated to. Throws `unavailable`. */
export async function prepareMigration(env: Env, driver: Driver, version: number): Promise<Migration | string> {
  const { workflow, version: old } = driver.engine.core;
  if (old === null) return 'It is a test of a draft. Rerun it to try the draft as it is now.';
  const [published, from] = await Promise.all([
    findWith(env, workflow, version),
    loadContext(env, { workflow, version: old }),
  ]);
  if (published?.uid !== from.uid) return `Its workflow "${workflow}" has been deleted.`;
  const state = stateOf(published, version);
  if (!state) return `The workflow "${workflow}" has no such version.`;
  if (state !== 'ready') return `That version is ${state}. Resume it, or name another.`;
  const to = await loadContext(env, { workflow, version });
  const migration = new Migration({ ...from, workflow, version: old }, { ...to, version });
  while (driver.read((engine) => engine.prepare(migration))) await wait(env.clock, 0);
  return migration;
}
