import pMap from 'p-map';
import { z } from 'zod';
import { MASK } from '../../engine/secrets/key-mask.ts';
import { connectionSchema } from '../../language/definition/schema/connection.ts';
import { Failure, invalidRequest, notFound } from '../../language/failure.ts';
import { isExactNumber, type Json, toText } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import type { Env } from '../../platform/env.ts';
import type { Credential } from '../../services/catalog/tables.ts';
import { asEntered, checkEntered } from '../../services/connections/entering.ts';
import { announceChange, statusOf } from '../../services/connections/tokens.ts';
import { anyLive, findTestListing } from '../../services/instances/live.ts';
import { USERS_SHOWN } from '../../services/instances/users.ts';
import { openCredential, sealCredential } from '../../services/vault/credentials.ts';
import * as vault from '../../services/vault/sets.ts';
import { checkIfMatch, untilWritten } from '../http/conditional.ts';
import { pageOf, pageQuery, pagingOf, toPage } from '../http/paging.ts';
import { type Route, route, WithHeaders } from '../http/route.ts';
import * as shapes from '../shapes.ts';

const MOST_CREDENTIALS = 200;
const CONNECTIONS_AT_ONCE = 6;

const name = z.string().trim().min(1).max(200);

/** A token that is copied from a terminal or a file brings its line's end along. Text of several lines is kept whole. */
function withoutLineEnds(text: string): string {
  const [line, ...more] = text.split(/[\r\n]/).filter((one) => one.trim() !== '');
  return line !== undefined && more.length === 0 ? line : text;
}

/** A port or an account number is often typed without quotes. */
const value = z.preprocess(
  (given) => (typeof given === 'number' || isExactNumber(given as Json) ? toText(given as Json) : given),
  z.string().overwrite(withoutLineEnds),
);
const setBody = z.strictObject({
  name,
  description: z.string().max(2000).nullish(),
  credentials: z
    .array(z.strictObject({ name, value, sensitive: z.boolean().default(true) }))
    .max(MOST_CREDENTIALS)
    .refine((list) => new Set(list.map((one) => one.name)).size === list.length, 'Two credentials have the same name'),
  auth: connectionSchema.nullish().describe('Makes the set a connection.'),
  // What a GET gives can be written back as it is.
  connection: z.unknown().optional(),
  etag: z.string().optional(),
  id: z.string().optional(),
  created: z.string().optional(),
  updated: z.string().optional(),
});

const ifMatch = z.object({ 'If-Match': z.string().optional().describe('The `etag` of the set as it was read.') });

function toStored(env: Env, given: Credential, before: Credential[]): Credential {
  if (given.value !== MASK) return sealCredential(env, given);
  const kept = before.find((one) => one.name === given.name && one.sensitive);
  if (!kept)
    throw invalidRequest(`"${MASK}" keeps a stored secret, but none is named "${given.name}". Give its value.`);
  if (!given.sensitive) throw invalidRequest(`To stop "${given.name}" being sensitive, give its value again.`);
  // Sealed afresh, so that saving a set moves it to the newest of SECRET_KEYS.
  const opened = openCredential(env, kept);
  return opened ? sealCredential(env, opened) : kept;
}

function toContent(env: Env, body: z.output<typeof setBody>, before: Credential[] = []): vault.SetContent {
  const { auth = null, credentials: given } = body.auth ? asEntered({ ...body, auth: body.auth }) : body;
  const credentials = given.map((one) => toStored(env, one, before));
  if (auth) checkEntered({ auth, credentials: credentials.flatMap((one) => openCredential(env, one) ?? []) });
  return { name: body.name, description: body.description ?? '', credentials, auth };
}

function etagOf({ id, revision }: vault.SetRow): string {
  return `"${id}-${revision}"`;
}

/** A set is still shown, and a change to it still reported, when its connection's object is out of reach. */
function connectionOf(env: Env, set: vault.SetRow): Promise<shapes.CredentialSet['connection']> {
  return statusOf(env, set).catch((error: unknown) => {
    console.error("A connection's state could not be read.", error);
    return { state: 'unknown' as const };
  });
}

async function show(env: Env, set: vault.SetRow): Promise<shapes.CredentialSet> {
  const { id, description, auth } = set;
  return {
    id,
    name: set.name,
    description,
    credentials: set.credentials.map((one) => (one.sensitive ? { ...one, value: MASK } : one)),
    ...(auth && { auth, connection: await connectionOf(env, set) }),
    etag: etagOf(set),
    created: iso(set.created),
    updated: iso(set.updated),
  };
}

async function showOne(env: Env, set: vault.SetRow): Promise<WithHeaders<shapes.CredentialSet>> {
  return new WithHeaders(await show(env, set), { etag: etagOf(set) });
}

export async function requireSet(env: Env, id: string): Promise<vault.SetRow> {
  const set = await vault.readSet(env, id);
  if (!set) throw notFound(`credential set with the id "${id}"`);
  return set;
}

function nameTaken(taken: string): Failure {
  return new Failure('name_taken', `Another credential set is named "${taken}".`);
}

type User = {
  workflow: string;
  version: number | null;
  /** Of a test run. */
  instance?: string;
};

async function usersOf(env: Env, set: vault.SetRow): Promise<User[]> {
  const uses = await vault.listUses(env, set);
  const kept = uses.filter(({ deleted }) => !deleted);
  const users = kept.length === 0 && uses.length > 0 && (await anyLive(env, { versions: uses })) ? uses : kept;
  if (users.length > 0) return users.slice(0, USERS_SHOWN).map(({ workflow, version }) => ({ workflow, version }));
  const test = await findTestListing(env, [set.id, set.name]);
  return test ? [{ workflow: test.workflow, version: null, instance: test.id }] : [];
}

function placeOf({ workflow, version, instance }: User): string {
  if (instance) return `${workflow} (test run ${instance})`;
  return `${workflow} (${version ? `version ${version} or its instances` : 'draft'})`;
}

/** Placeholders name a set even when `credentials` lists its id, so renaming breaks a workflow as deleting does. */
async function refuseIfUsed(env: Env, set: vault.SetRow, verb: 'renamed' | 'deleted'): Promise<void> {
  const usedBy = await usersOf(env, set);
  if (usedBy.length === 0) return;
  const message = `"${set.name}" can't be ${verb} while it is used by ${usedBy.map(placeOf).join(', ')}.`;
  throw new Failure('credentials_in_use', message, { usedBy });
}

export const credentialRoutes: Route[] = [
  route(
    {
      method: 'post',
      path: '/credentials',
      summary: 'Create a credential set',
      access: 'admin',
      audit: { action: 'credential.create', answered: ['name'] },
      body: setBody,
      status: 201,
      response: shapes.credentialSet,
      errors: ['name_taken'],
    },
    async ({ env, body }) => {
      const set = await vault.createSet(env, toContent(env, body));
      if (!set) throw nameTaken(body.name);
      return showOne(env, set);
    },
  ),
  route(
    {
      method: 'get',
      path: '/credentials',
      summary: 'List credential sets by name',
      access: 'read',
      query: pageQuery,
      response: pageOf(shapes.credentialSet),
    },
    async ({ env, query }) => {
      const sets = await vault.pageSets(env, pagingOf(query));
      const shown = await pMap(sets, (set) => show(env, set), { concurrency: CONNECTIONS_AT_ONCE });
      return toPage(shown, query.limit, (set) => [set.name, set.id]);
    },
  ),
  route(
    {
      method: 'get',
      path: '/credentials/{id}',
      summary: 'Read a credential set',
      access: 'read',
      response: shapes.credentialSet,
    },
    async ({ env, params }) => showOne(env, await requireSet(env, params.id)),
  ),
  route(
    {
      method: 'put',
      path: '/credentials/{id}',
      summary: `Replace a credential set. A value of ${MASK} keeps the stored one`,
      access: 'admin',
      audit: { action: 'credential.update', answered: ['name'] },
      body: setBody,
      response: shapes.credentialSet,
      headers: ifMatch,
      errors: ['name_taken', 'credentials_in_use', 'precondition_failed'],
    },
    ({ env, request, params, body }) =>
      untilWritten(env, async () => {
        const set = await requireSet(env, params.id);
        checkIfMatch(request, etagOf(set), 'credential set');
        if (body.name !== set.name) {
          if (await vault.nameIsTaken(env, body.name, set.id)) throw nameTaken(body.name);
          await refuseIfUsed(env, set, 'renamed');
        }
        const saved = await vault.updateSet(env, set, toContent(env, body, set.credentials));
        if (saved) await announceChange(env, set);
        return saved && showOne(env, saved);
      }),
  ),
  route(
    {
      method: 'delete',
      path: '/credentials/{id}',
      summary: 'Delete a credential set',
      access: 'admin',
      audit: { action: 'credential.delete' },
      status: 204,
      headers: ifMatch,
      errors: ['credentials_in_use', 'precondition_failed'],
    },
    async ({ env, request, params }) => {
      const deleted = await untilWritten(env, async () => {
        const set = await requireSet(env, params.id);
        checkIfMatch(request, etagOf(set), 'credential set');
        await refuseIfUsed(env, set, 'deleted');
        return (await vault.deleteSet(env, set)) ? set : undefined;
      });
      await announceChange(env, deleted);
    },
  ),
];
