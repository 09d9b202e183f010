import { z } from 'zod';
import { type App, writtenPart } from '../../language/apps/schema.ts';
import { named } from '../../language/apps/uses.ts';
import { validateApp } from '../../language/apps/validate.ts';
import { Failure, invalidRequest, notFound } from '../../language/failure.ts';
import { isObject, type Json, type JsonObject } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import type { Env } from '../../platform/env.ts';
import * as apps from '../../services/apps/apps.ts';
import { tryOperation } from '../../services/apps/trying.ts';
import { checkIfMatch, untilWritten } from '../http/conditional.ts';
import { pageOf, pageQuery, readCursor, toPage } from '../http/paging.ts';
import { readJson } from '../http/payload.ts';
import { originOf, type Route, route, WithHeaders } from '../http/route.ts';
import * as shapes from '../shapes.ts';
import { refuseErrors } from './editing.ts';

const ifMatch = z.object({ 'If-Match': z.string().optional().describe('The `etag` of the app as it was read.') });
const rawBody = { 'application/json': shapes.appDefinition };

/** What a GET gives can be written back as it is. `id` is the path's, which the body need not repeat. */
function toApp(body: Json, id?: string): App {
  if (!isObject(body)) throw invalidRequest('An app is an object with "id", "name", "baseUrl" and "operations".');
  const app = writtenPart(id === undefined ? body : { id, ...body });
  if (id !== undefined && app.id !== id) {
    throw invalidRequest(`An app keeps its id, which is "${id}". To copy it under another, POST it to /apps.`);
  }
  refuseErrors(validateApp(app), 'invalid_app', 'app');
  return app as unknown as App;
}

function etagOf(row: apps.AppRow): string {
  return `"${row.stamp}"`;
}

function show({ app, row }: apps.FoundApp): shapes.AppItem {
  if (!row) return { ...app, builtIn: true };
  return { ...app, builtIn: false, etag: etagOf(row), created: iso(row.created), updated: iso(row.updated) };
}

function showOne(found: apps.FoundApp): WithHeaders<shapes.AppItem> {
  return new WithHeaders(show(found), found.row ? { etag: etagOf(found.row) } : {});
}

async function requireApp(env: Env, id: string): Promise<apps.FoundApp> {
  const found = await apps.findApp(env, id);
  if (!found) throw notFound(`app "${id}"`);
  return found;
}

/** Runs a conditional write on a stored app as it is now, honouring `If-Match`. */
function onCurrent(
  { env, request, params }: { env: Env; request: Request; params: { id: string } },
  write: (row: apps.AppRow) => Promise<apps.AppRow | undefined>,
): Promise<apps.AppRow> {
  return untilWritten(env, async () => {
    const { app, row } = await requireApp(env, params.id);
    if (!row) {
      const remedy = 'Copy it under another id, and change the copy.';
      throw new Failure('built_in_app', `${app.name} is built in, so it can't be changed or deleted. ${remedy}`);
    }
    checkIfMatch(request, etagOf(row), 'app');
    return write(row);
  });
}

export const appRoutes: Route[] = [
  route(
    {
      method: 'post',
      path: '/apps',
      summary: 'Create an app',
      access: 'admin',
      audit: { action: 'app.create' },
      rawBody,
      status: 201,
      response: shapes.app,
      errors: ['id_taken', 'invalid_app'],
    },
    async ({ env, request }) => {
      const app = toApp(await readJson(request));
      const row = await apps.createApp(env, app);
      if (!row) throw new Failure('id_taken', `There is already an app with the id "${app.id}". Choose another id.`);
      return showOne({ app, row });
    },
  ),
  route(
    {
      method: 'get',
      path: '/apps',
      summary: 'List apps by id, with the built-in ones',
      access: 'read',
      query: pageQuery,
      response: pageOf(shapes.app),
    },
    async ({ env, query }) => {
      const { found, more } = await apps.listApps(env, query.limit, readCursor(query.cursor, z.string()));
      const items = found.map(show);
      // The spare item only tells `toPage` that there is another page.
      return toPage(more ? [...items, ...items.slice(-1)] : items, items.length, ({ id }) => id);
    },
  ),
  route(
    { method: 'get', path: '/apps/{id}', summary: 'Read an app', access: 'read', response: shapes.app },
    async ({ env, params }) => showOne(await requireApp(env, params.id)),
  ),
  route(
    {
      method: 'put',
      path: '/apps/{id}',
      summary: 'Replace an app. No version changes',
      access: 'admin',
      audit: { action: 'app.update' },
      rawBody,
      headers: ifMatch,
      response: shapes.app,
      errors: ['built_in_app', 'invalid_app', 'precondition_failed'],
    },
    async (call) => {
      const body = await readJson(call.request);
      const row = await onCurrent(call, (current) => apps.updateApp(call.env, current, toApp(body, current.id)));
      return showOne(apps.opened(row));
    },
  ),
  route(
    {
      method: 'delete',
      path: '/apps/{id}',
      summary: 'Delete an app. Versions that use it go on working',
      access: 'admin',
      audit: { action: 'app.delete' },
      headers: ifMatch,
      status: 204,
      errors: ['built_in_app', 'precondition_failed'],
    },
    async (call) => void (await onCurrent(call, (row) => apps.deleteApp(call.env, row))),
  ),
  route(
    {
      method: 'post',
      path: '/apps/{id}/operations/{name}/try',
      summary: "Send an operation's request once, outside any workflow",
      description: 'It follows no retry rule and sends no file. What would fail a step gives `ok: false`.',
      access: 'admin',
      audit: { action: 'app.try', given: ['name', 'auth'] },
      body: z.strictObject({
        with: z.record(z.string(), z.unknown()).optional().describe('The inputs, which hold no placeholders.'),
        auth: z.string().min(1).optional().describe("A connection's name."),
        baseUrl: z.string().min(1).optional(),
      }),
      response: shapes.tried,
    },
    async ({ env, request, depth, params, body }) => {
      const { app } = await requireApp(env, params.id);
      const operation = named(app.operations, params.name);
      if (!operation) throw notFound(`operation "${params.name}" in the app "${app.id}"`);
      const used = { use: `${app.id}.${params.name}`, app, operation };
      const trial = { ...body, with: body.with as JsonObject | undefined };
      return tryOperation(used, trial, { env, origin: originOf(env, request), depth: depth + 1 });
    },
  ),
];
