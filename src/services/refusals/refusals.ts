// Why a workflow did not start. An isolate gathers refusals and writes them together, after the replies have left.

import type { Trigger } from '../../engine/views.ts';
import { type Failure, isPassing } from '../../language/failure.ts';
import { wait } from '../../platform/clock.ts';
import { type Env, perIsolate } from '../../platform/env.ts';
import { objectNamed, type Remote } from '../../platform/objects.ts';
import type { PublishedWorkflow } from '../catalog/published.ts';
import { mergeRefusals, type RefusalRecord } from './merge.ts';
import type { RefusalLog } from './refusal-object.ts';

const GATHER_MS = 2000;
const MESSAGE_LENGTH = 500;

const gathered = perIsolate(() => new Map<string, { records: RefusalRecord[]; writeAt: number }>());

function logOf(env: Env, uid: string): Remote<RefusalLog> {
  return objectNamed(env, 'REFUSALS', uid);
}

/** It takes a workflow and not an id, so that no object is ever made for an id that a stranger made up. */
export function noteRefusal(env: Env, { uid }: PublishedWorkflow, trigger: Trigger, { code, message }: Failure): void {
  const now = env.clock.now();
  const record = { trigger, code, message: message.slice(0, MESSAGE_LENGTH), count: 1, first: now, time: now };
  const unwritten = gathered(env).get(uid) ?? { records: [], writeAt: 0 };
  gathered(env).set(uid, unwritten);
  unwritten.records = mergeRefusals([record], unwritten.records);
  // A write that is long overdue died with the request that owed it.
  if (now < unwritten.writeAt + GATHER_MS) return;
  unwritten.writeAt = now + GATHER_MS;
  env.inBackground(wait(env.clock, GATHER_MS).then(() => writeGathered(env, uid)));
}

/** Runs `admission`, and notes the refusal if it throws one. An outage is no refusal: the start is sent again. */
export async function notingRefusal<Value>(
  env: Env,
  workflow: PublishedWorkflow,
  trigger: Trigger,
  admission: () => Promise<Value>,
): Promise<Value> {
  try {
    return await admission();
  } catch (error) {
    if (!isPassing(error)) noteRefusal(env, workflow, trigger, error as Failure);
    throw error;
  }
}

async function writeGathered(env: Env, uid: string): Promise<void> {
  const unwritten = gathered(env).get(uid);
  gathered(env).delete(uid);
  if (unwritten) await logOf(env, uid).add(unwritten.records).catch(console.error);
}

export async function listRefusals(env: Env, { uid }: PublishedWorkflow): Promise<RefusalRecord[]> {
  await writeGathered(env, uid);
  return logOf(env, uid).list();
}
