import { maskKeys } from '../../engine/secrets/key-mask.ts';
import { Failure, isPassing } from '../../language/failure.ts';
import { isObject, type Json, type JsonObject, mapLeaves, walk } from '../../language/json/json.ts';
import type { Env } from '../../platform/env.ts';
import { authorOf, type Grant } from '../../services/catalog/api-keys.ts';
import { addEntry, amendEntry, removeEntry } from '../../services/catalog/audit.ts';
import type { AuditKind } from '../shapes.ts';

/** How a route appears in the audit log. Its target is the path's `id`, or else the `id` in its answer. */
export interface Audit {
  /** Such as `workflow.publish`. */
  action: `${AuditKind}.${string}`;
  /** The parameter of the path that is its target, if that is not `id`. */
  target?: string;
  /** The parameter of the path that is the number of a version. The entry keeps it as `version`. */
  version?: string;
  /** The parameters of the path and the query, and the properties of the body, that the entry keeps. */
  given?: readonly string[];
  /** The properties of the answer that it keeps. Neither list may name anything that can hold a secret. */
  answered?: readonly string[];
  /** The property of the body that says that the call is to change nothing. */
  unless?: string;
}

interface AuditedCall {
  env: Env;
  caller: Grant;
  params: Record<string, string>;
  query: unknown;
  body: unknown;
}

/** What the call did. `repeated` says that it only gave an earlier call's answer again. */
interface Done {
  value: unknown;
  repeated: boolean;
}

function picked(source: unknown, names: readonly string[] = []): JsonObject {
  const found = names.flatMap((name) => {
    const value = walk(source as Json, name.split('.'));
    return value === undefined || value === null || value === false ? [] : [[name, value]];
  });
  return mapLeaves(Object.fromEntries(found), (leaf) =>
    typeof leaf === 'string' ? maskKeys(leaf) : leaf,
  ) as JsonObject;
}

/** Does the work with its entry in the audit log. If the entry can't be written, nothing is done. */
export async function audited<Result extends Done>(
  { env, caller, params, query, body }: AuditedCall,
  { action, target: targetName = 'id', version, given, answered, unless }: Audit,
  work: () => Promise<Result>,
): Promise<Result> {
  if (unless && walk(body as Json, [unless])) return work();
  const input = { ...(query as object), ...(body as object), ...params };
  const details = { ...(version && { version: Number(params[version]) }), ...picked(input, given) };
  const named = params[targetName];
  const target = named === undefined ? null : maskKeys(named);
  const id = await addEntry(env, { actor: authorOf(caller), action, target, details });
  const result = await work().catch(async (error: unknown) => {
    // After a fault it is not known whether the change was made, so its entry stays.
    if (error instanceof Failure && !isPassing(error)) await removeEntry(env, id).catch(console.error);
    throw error;
  });
  // The change has been made. The caller must be told so, even if the entry can't be brought up to date.
  if (result.repeated) await removeEntry(env, id).catch(console.error);
  else if (isObject(result.value as Json) && (answered || target === null)) {
    const made = target ?? String(walk(result.value as Json, ['id']));
    const facts = { target: made, details: { ...details, ...picked(result.value, answered) } };
    await amendEntry(env, id, facts).catch(console.error);
  }
  return result;
}
