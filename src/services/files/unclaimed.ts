import pMap from 'p-map';
import { LIMITS } from '../../language/limits.ts';
import type { Env } from '../../platform/env.ts';
import { askInstance } from '../instances/client.ts';
import { deleteUpload } from './uploads.ts';

/** The uploads that a call has stored, and the instance that they were then offered to. */
export interface Offered {
  uploads: string[];
  instance?: string | undefined;
}

/** The chore that follows a call with files, if that broke off. It deletes those that the instance did not take. */
export async function clearUnclaimed(env: Env, { uploads, instance }: Offered): Promise<null> {
  const view = instance ? await askInstance(env, instance, 'view') : null;
  const taken = new Set(view?.files.map(({ id }) => id));
  const unclaimed = uploads.filter((id) => !taken.has(id));
  await pMap(unclaimed, (id) => deleteUpload(env, id), { concurrency: LIMITS.connections });
  return null;
}
