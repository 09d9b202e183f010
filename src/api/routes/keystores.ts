import { z } from 'zod';
import type { Page } from '../../engine/views.ts';
import { Failure, invalidRequest, notFound } from '../../language/failure.ts';
import { isExactNumber, type Json } from '../../language/json/json.ts';
import type { Env } from '../../platform/env.ts';
import { keyringOf } from '../../platform/keyring.ts';
import type { Seen } from '../../services/keystores/keystore-object.ts';
import {
  deleteEntry,
  type KeystoreEntry,
  listEntries,
  listStores,
  readEntry,
  storeNamed,
  writeEntry,
} from '../../services/keystores/keystores.ts';
import { checkIfMatch, untilWritten } from '../http/conditional.ts';
import { pageOf, pageQuery } from '../http/paging.ts';
import { type Route, route, WithHeaders } from '../http/route.ts';

const ENTRY = { path: '/keystores/{store}/{key}', rest: true } as const;
const CURSOR_PURPOSE = 'keystore cursor';

const entrySchema = z.object({
  key: z.string(),
  value: z.unknown(),
  masked: z.literal(true).optional().describe('Set when the value has masks in place of secrets.'),
  updated: z.string(),
  expires: z.string().nullable(),
  etag: z.string().describe('As the ETag header, for If-Match.'),
});

const conditions = z.object({
  'If-Match': z.string().optional().describe('The `etag` of the entry as it was read.'),
  'If-None-Match': z.literal('*').optional().describe('Only if the key has no entry.'),
});

const writeSchema = z.strictObject({
  value: z.unknown().refine((value) => value !== undefined, 'Send the value as {"value": ...}.'),
  masked: z.boolean().optional().describe('As the entry was read. A mask is then never stored as text.'),
  expiresIn: z
    .preprocess((seconds) => (isExactNumber(seconds) ? Number(seconds) : seconds), z.number().positive().nullish())
    .describe('Seconds. Without it the entry never expires.'),
});

/** A cursor is an entry's key, which may be an execution key that its reader must not see. */
function sealCursor<Item>(env: Env, { items, cursor }: Page<Item>): Page<Item> {
  return { items, cursor: cursor && keyringOf(env).seal(CURSOR_PURPOSE, Buffer.from(cursor)).toString('base64url') };
}

function openCursor(env: Env, cursor: string | undefined): string {
  if (cursor === undefined) return '';
  const after = keyringOf(env).open(CURSOR_PURPOSE, Buffer.from(cursor, 'base64url'));
  if (!after) throw invalidRequest('"cursor" is not from this list. Pass it back unchanged.');
  return after.toString();
}

function withEtag(entry: KeystoreEntry): WithHeaders<KeystoreEntry> {
  return new WithHeaders(entry, { etag: entry.etag });
}

/** Checks the call's conditions, and gives what the write must still find. Null for a call that has none. */
async function checkConditions(env: Env, request: Request, store: string, key: string): Promise<Seen | null> {
  const [mustExist, mustBeNew] = [request.headers.has('if-match'), request.headers.has('if-none-match')];
  if (!mustExist && !mustBeNew) return null;
  if (mustBeNew && request.headers.get('if-none-match') !== '*') throw invalidRequest('If-None-Match can only be *.');
  const entry = await readEntry(env, store, key);
  if (entry && mustBeNew) {
    const message = 'This key has an entry already. Choose another, or edit that one.';
    throw new Failure('precondition_failed', message, { etag: entry.etag });
  }
  if (!entry && mustExist)
    throw new Failure('precondition_failed', 'The entry has been deleted, or has expired, since you read it.');
  if (entry) checkIfMatch(request, entry.etag, 'entry');
  return { etag: entry?.etag ?? null };
}

export const keystoreRoutes: Route[] = [
  route(
    {
      method: 'get',
      path: '/keystores',
      summary: 'List the keystores that hold something',
      access: 'read',
      query: pageQuery,
      response: pageOf(z.object({ name: z.string(), entries: z.number() })),
    },
    async ({ env, query }) => sealCursor(env, await listStores(env, openCursor(env, query.cursor), query.limit)),
  ),
  route(
    {
      method: 'get',
      path: '/keystores/{store}',
      summary: "List a keystore's entries, in order of key",
      access: 'read',
      query: pageQuery.extend({ prefix: z.string().default('').describe('Only keys that begin with this.') }),
      response: pageOf(entrySchema),
    },
    async ({ env, params, query: { prefix, cursor, limit }, caller }) => {
      // Prefixes would give a masked key away a letter at a time.
      if (caller.role !== 'admin' && /x[kl]_/.test(prefix)) {
        throw new Failure('forbidden', 'Only an admin may search for execution keys and links.');
      }
      const store = await storeNamed(env, params.store);
      return sealCursor(env, await listEntries(env, store, { prefix, after: openCursor(env, cursor), limit }));
    },
  ),
  route(
    { ...ENTRY, method: 'get', summary: 'Read an entry', access: 'read', response: entrySchema },
    async ({ env, params: { store, key } }) => {
      const entry = await readEntry(env, await storeNamed(env, store), key);
      if (!entry) throw notFound(`entry "${key}" in keystore "${store}"`);
      return withEtag(entry);
    },
  ),
  route(
    {
      ...ENTRY,
      method: 'put',
      summary: 'Set an entry',
      // An entry's key may be a person's address, so the audit log names only the store.
      audit: { action: 'keystore.set', target: 'store' },
      access: 'admin',
      body: writeSchema,
      response: entrySchema,
      headers: conditions,
      errors: ['precondition_failed'],
    },
    async ({ env, request, params, params: { key }, body }) => {
      const store = await storeNamed(env, params.store);
      const entry = {
        store,
        key,
        value: body.value as Json,
        expiresIn: body.expiresIn ?? undefined,
        masked: body.masked,
      };
      return withEtag(
        await untilWritten(env, async () => writeEntry(env, entry, await checkConditions(env, request, store, key))),
      );
    },
  ),
  route(
    {
      ...ENTRY,
      method: 'delete',
      summary: 'Delete an entry',
      audit: { action: 'keystore.delete', target: 'store' },
      access: 'admin',
      status: 204,
      headers: conditions.pick({ 'If-Match': true }),
      errors: ['precondition_failed'],
    },
    async ({ env, request, params, params: { key } }) => {
      const store = await storeNamed(env, params.store);
      await untilWritten(env, async () => {
        const seen = await checkConditions(env, request, store, key);
        return (await deleteEntry(env, store, key, seen)) || undefined;
      });
    },
  ),
];
