// The way to a connection's object, and what an isolate remembers of its answers.
import { LRUCache } from 'lru-cache';
import { caught } from '../../language/failure.ts';
import { type Env, perIsolate } from '../../platform/env.ts';
import { shareLookup } from '../../platform/lookups.ts';
import { objectNamed, type Remote } from '../../platform/objects.ts';
import type { SetRow } from '../vault/sets.ts';
import { mintsTokens, type OpenConnection, openConnection } from './connection.ts';
import type { AccessToken, Connection, ConnectionStatus, TokenOutcome } from './connection-object.ts';

/** A reconnection is in force everywhere within this time, as an edit of the set is. */
const REMEMBERED_MS = 4000;

const remembered = perIsolate(
  () => new LRUCache<string, { revision: number; token: AccessToken; until: number }>({ max: 1000 }),
);

export function connectionObject(env: Env, id: string): Remote<Connection> {
  return objectNamed<Connection>(env, 'CONNECTIONS', id);
}

export function forgetToken(env: Env, id: string): void {
  remembered(env).delete(id);
}

/** A token that is newer than the one with the serial `rejected`. Throws `auth_failed` or `unavailable`. */
export async function currentToken(
  env: Env,
  { id, revision }: OpenConnection,
  rejected: number,
): Promise<TokenOutcome> {
  const tokens = remembered(env);
  const known = tokens.get(id);
  const now = env.clock.now();
  if (known?.revision === revision && now < known.until) {
    if (known.token.serial > rejected) return known.token;
    // Nobody else need find out that it no longer works.
    tokens.delete(id);
  }
  return shareLookup(env, `token ${id} ${revision} ${rejected}`, async (shared) => {
    const outcome = await connectionObject(shared, id).tokenFor(id, revision, rejected);
    if ('value' in outcome && outcome.serial >= (tokens.get(id)?.token.serial ?? 0)) {
      const until = Math.min(now + REMEMBERED_MS, outcome.renewAt ?? Number.POSITIVE_INFINITY);
      tokens.set(id, { revision, token: outcome, until });
    }
    return outcome;
  });
}

/** For a set with `auth`. Throws `unavailable`. */
export async function statusOf(env: Env, set: SetRow): Promise<ConnectionStatus> {
  try {
    const { id, revision, auth } = openConnection(env, set);
    const status = mintsTokens(auth) ? await connectionObject(env, id).status(id, revision) : null;
    return status ?? { state: auth.type === 'oauth2_code' ? 'not_connected' : 'ready' };
  } catch (error) {
    const { code, message } = caught(error);
    if (code !== 'auth_failed') throw error;
    return { state: 'needs_attention', message };
  }
}

/** Tells the object of a set that has been edited or deleted. If it can't be told, its next use or its alarm finds out. */
export async function announceChange(env: Env, { id, auth }: SetRow): Promise<void> {
  if (!mintsTokens(auth)) return;
  await connectionObject(env, id)
    .follow(id)
    .catch((error: unknown) => console.error("A connection's object could not be told of a change.", error));
}
