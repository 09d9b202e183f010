import type { ErrorBody, Page } from '../../api/shapes.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import { type Json, parseJson, stringifyJson } from '../../language/json/json.ts';
import { keyWasRefused, useSession } from './session.ts';

export class ApiFailure extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** Whatever else the error holds. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiFailure && error.code === code;
}

/** A path with each value percent-encoded, for the API and for the console's own links. */
export function url(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export type Query = Record<string, string | number | null | undefined>;

interface Options {
  query?: Query;
  body?: Json | Blob;
  headers?: Record<string, string>;
}

/** Any answer, whatever its status. */
export async function send(
  method: string,
  path: string,
  { query = {}, body, headers }: Options = {},
): Promise<Response> {
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : [])),
  );
  const isJson = body !== undefined && !(body instanceof Blob);
  const request = new Request(`${BASE_PATH}${path}${search.size > 0 ? `?${search}` : ''}`, {
    method,
    cache: 'no-store',
    // A workflow's reply may be a redirect, and the key must not follow it.
    redirect: 'manual',
    body: isJson ? stringifyJson(body) : body,
    headers: {
      authorization: `Bearer ${useSession.getState().key}`,
      ...(isJson && { 'content-type': 'application/json' }),
      ...headers,
    },
  });
  return fetch(request).catch(() => {
    throw new ApiFailure(0, 'unreachable', 'The server did not answer. Check that it is running and you are online.');
  });
}

export async function failureOf(response: Response): Promise<ApiFailure> {
  const body: Partial<ErrorBody> | null = await response.json().catch(() => null);
  const { code = 'unknown', message = `The server answered with status ${response.status}.` } = body?.error ?? {};
  return new ApiFailure(response.status, code, message, body?.error);
}

/** A 2xx answer. Any other is thrown, and a refused key signs out. */
export async function request(method: string, path: string, options?: Options): Promise<Response> {
  const { key } = useSession.getState();
  const response = await send(method, path, options);
  if (response.ok) return response;
  const failure = await failureOf(response);
  if (failure.code === 'unauthorized') keyWasRefused(key);
  throw failure;
}

export async function call<Answer = null>(method: string, path: string, options?: Options): Promise<Answer> {
  return parseJson((await (await request(method, path, options)).text()) || 'null') as Answer;
}

export async function listAll<Item>(path: string): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: Page<Item> = await call('GET', path, { query: { cursor, limit: 500 } });
    items.push(...page.items);
    cursor = page.cursor;
  } while (cursor);
  return items;
}
