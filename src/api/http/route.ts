// A route is declared once. The router, the access check, validation and /openapi.json all follow from that.

import type { z } from 'zod';
import type { Actor } from '../../admission/actor.ts';
import { maskKeys } from '../../engine/secrets/key-mask.ts';
import type { CallCode } from '../../language/codes.ts';
import { stringifyJson } from '../../language/json/json.ts';
import { type Env, publicOrigin } from '../../platform/env.ts';
import type { Grant } from '../../services/catalog/api-keys.ts';
import { type Audit, audited } from './audited.ts';
import { type Access, authorize } from './auth.ts';
import { checkedBody, checkedQuery } from './input.ts';

export type Method = 'get' | 'post' | 'put' | 'delete';

export interface RouteSpec {
  method: Method;
  /** Under `BASE_PATH`, such as `/files/{id}`. */
  path: string;
  summary: string;
  description?: string;
  access: Access;
  /** For a change that the audit log keeps. */
  audit?: Audit;
  /** Any other parameter is refused. */
  query?: z.ZodObject;
  /** The query is the workflow's to read, as it is on every public route, so nothing in it is refused. */
  freeQuery?: boolean;
  /** Read as JSON and validated before the handler runs. An object inside it must be a `z.strictObject`. */
  body?: z.ZodObject;
  /** For a handler that reads the body itself: its schema for each content type, which only documents it. */
  rawBody?: Record<string, z.ZodType>;
  /** Request headers worth documenting. The handler reads them itself. */
  headers?: z.ZodObject;
  /** Of success: 200 by default. A 204's handler returns nothing. */
  status?: number;
  response?: z.ZodType;
  /** The body of a 202, for a route that may stop waiting. */
  accepted?: z.ZodType;
  /** Of the response, when it is not JSON. */
  contentType?: string;
  /** The codes worth documenting. */
  errors?: readonly CallCode[];
  /** The last path parameter may hold slashes. */
  rest?: boolean;
  /** People open it from a link, so a browser is shown an error as a page. */
  link?: boolean;
  /** Any origin may call it, without cookies. */
  cors?: boolean;
  /** It also gets the methods that no route on its path declares, in place of the usual 405. */
  otherMethods?: boolean;
}

export interface Incoming {
  request: Request;
  env: Env;
  /** How many workflows stand between the outside world and this request. */
  depth: number;
  /** Who asks for a start, in an offline test. Its API keys are made up, and a guard may want to read them. */
  actor?: Actor;
  params: Record<string, string>;
}

type ParamNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never;
type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;

export interface RouteCall<Spec extends RouteSpec> extends Omit<Incoming, 'params'> {
  params: Record<ParamNames<Spec['path']>, string>;
  query: Parsed<Spec['query']>;
  body: Parsed<Spec['body']>;
  caller: Spec['access'] extends 'public' ? null : Grant;
}

type Result<Spec extends RouteSpec> = Response | Parsed<Spec['response']> | WithHeaders<Parsed<Spec['response']>>;

export interface Route {
  spec: RouteSpec;
  run(incoming: Incoming): Promise<Response>;
}

/** A handler's value, with response headers. */
export class WithHeaders<Value> {
  constructor(
    readonly value: Value,
    readonly headers: Record<string, string>,
  ) {}
}

/** Marks an answer that only repeats an earlier one. */
export const REPLAYED = { 'idempotent-replayed': 'true' };

function partsOf(result: unknown): WithHeaders<unknown> {
  return result instanceof WithHeaders ? result : { value: result, headers: {} };
}

function isReplay(result: unknown): boolean {
  return new Headers(result instanceof Response ? result.headers : partsOf(result).headers).has('idempotent-replayed');
}

function respond(result: unknown, status: number, caller: Grant | null): Response {
  if (result instanceof Response) return result;
  if (status === 204) return new Response(null, { status });
  const { value, headers } = partsOf(result);
  const text = stringifyJson(value);
  return new Response(caller && caller.role !== 'admin' ? maskKeys(text) : text, {
    status,
    headers: {
      'content-type': 'application/json',
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      ...headers,
    },
  });
}

/** A handler returns a `Response`, or a value that is sent as JSON with execution keys masked for all but admins. */
export function route<const Spec extends RouteSpec>(
  spec: Spec,
  handler: (call: RouteCall<Spec>) => Spec['status'] extends 204 ? Promise<void> : Result<Spec> | Promise<Result<Spec>>,
): Route {
  async function run(incoming: Incoming): Promise<Response> {
    const { request, env } = incoming;
    const caller = spec.access === 'public' ? null : await authorize(env, request, spec.access);
    const query = caller && !spec.freeQuery ? checkedQuery(request, spec.query) : undefined;
    const body = caller && !spec.rawBody ? await checkedBody(request, spec.body) : undefined;
    const call = { ...incoming, caller, query, body };
    const { audit, status = 200 } = spec;
    if (!audit || !caller) return respond(await handler(call as RouteCall<Spec>), status, caller);
    const { result } = await audited({ ...call, caller }, audit, async () => {
      const result = await handler(call as RouteCall<Spec>);
      return { result, value: partsOf(result).value, repeated: isReplay(result) };
    });
    return respond(result, status, caller);
  }
  return { spec, run };
}

/** Where this deployment's links point. */
export function originOf(env: Env, request: Request): string {
  return publicOrigin(env) ?? new URL(request.url).origin;
}
