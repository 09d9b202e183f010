// What every route that starts or resumes an instance shares: the call going in, and the reply coming out.

import { z } from 'zod';
import { type CallInput, json, type Reply } from '../../engine/views.ts';
import { lostBytes } from '../../language/encodings.ts';
import { caught, Failure, invalidRequest } from '../../language/failure.ts';
import type { Json, JsonObject } from '../../language/json/json.ts';
import type { Env } from '../../platform/env.ts';
import { findFile } from '../../services/files/find.ts';
import { storageFault } from '../../services/files/uploads.ts';
import { SECRETS_HEADER } from '../../services/http/http.ts';
import { typeForUtf8 } from '../../services/http/text.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import { accepted } from '../shapes.ts';
import { holdsOurKey, KEY_HEADERS } from './auth.ts';
import { serveFile } from './file-download.ts';
import { queryOf } from './form.ts';
import { type Incoming, REPLAYED } from './route.ts';

const DEFAULT_WAIT_SECONDS = 30;
const LONGEST_WAIT_SECONDS = 90;
const KEY_BYTES = 512;

export const CALL_DOCS = {
  rawBody: {
    'application/json': json,
    'application/x-www-form-urlencoded': z.looseObject({}),
    'multipart/form-data': z.looseObject({}),
    'application/x-ndjson': z.string(),
    'text/plain': z.string(),
    'application/octet-stream': z.string().meta({ format: 'binary' }),
  },
  headers: z.object({ Prefer: z.string().optional().describe('`wait=N`, up to 90 seconds, or `respond-async`.') }),
  response: json,
  accepted,
};

/** Milliseconds to wait for a reply, by `Prefer`. With both preferences, `wait` says when to stop waiting. */
export function waitOf(request: Request, defaultSeconds = DEFAULT_WAIT_SECONDS): number {
  const prefer = request.headers.get('prefer');
  if (!prefer) return defaultSeconds * 1000;
  const seconds = /(?:^|[,;\s])wait\s*=\s*"?(\d+(?:\.\d+)?)/i.exec(prefer)?.[1];
  if (seconds) return Math.min(Number(seconds), LONGEST_WAIT_SECONDS) * 1000;
  return /\brespond-async\b/i.test(prefer) ? 0 : defaultSeconds * 1000;
}

/** The key from the path, or else the `Idempotency-Key` header. */
export function idempotencyKeyOf(request: Request, fromPath?: string): string | undefined {
  const key = fromPath ?? (request.headers.get('idempotency-key') || undefined);
  if (key !== undefined && Buffer.byteLength(key) > KEY_BYTES) {
    throw invalidRequest(`A start key or Idempotency-Key may be ${KEY_BYTES} bytes at most.`);
  }
  // Two keys that differ only in such bytes would count as one.
  if (key && lostBytes(key)) throw invalidRequest('A start key or Idempotency-Key must be UTF-8 text.');
  return key;
}

type HeaderList = Iterable<[name: string, value: string]>;

/** The `request` store. Our own API key is left out; a sender's own token stays, for a guard to check. */
function requestStore(env: Env, method: string, sent: HeaderList, query: JsonObject): JsonObject {
  const headers: Record<string, string> = Object.fromEntries(sent);
  delete headers[SECRETS_HEADER];
  for (const name of KEY_HEADERS) {
    const header = headers[name];
    if (header && holdsOurKey(env, header)) delete headers[name];
  }
  return { method, headers, query };
}

/** All of a call but its payload. Only a workflow of this deployment can say which secrets it has sent along. */
export function circumstancesOf(
  { env, request, depth }: Omit<Incoming, 'params'>,
  query = queryOf(request),
  headers: HeaderList = request.headers,
): Omit<CallInput, 'payload'> {
  const secrets = (depth > 0 && request.headers.get(SECRETS_HEADER)) || undefined;
  return { request: requestStore(env, request.method, headers, query), depth, secrets };
}

/** For a start. If its query can't be read, that takes the payload's place, and admission refuses it in its turn. */
export function startInput(
  incoming: Omit<Incoming, 'params'>,
  payload: Json | Failure,
  undeclared?: string,
): Omit<CallInput, 'payload'> & { payload: Json | Failure } {
  try {
    return { payload, ...circumstancesOf(incoming, queryOf(incoming.request, undeclared)) };
  } catch (error) {
    return { payload: caught(error), ...circumstancesOf(incoming, {}) };
  }
}

/** These describe the connection, act on the console's origin, or are ours to say. A workflow can't set them. */
const RESERVED_HEADERS = new Set([
  'connection',
  'content-encoding',
  'content-length',
  'transfer-encoding',
  'access-control-allow-credentials',
  'clear-site-data',
  'idempotent-replayed',
  'workflow-warnings',
]);
/**
 * The policy for content that users made. With no `allow-same-origin`, it gets an origin of its own and can't reach the
 * console's storage.
 */
const SANDBOX = 'sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads';
/** The statuses whose responses may have no body. */
export const BODILESS = new Set([204, 205, 304]);

async function fileReply(env: Env, instance: string, { id, extent }: NonNullable<Reply['file']>): Promise<Response> {
  const file = await findFile(env, id, extent).catch(storageFault);
  if (file) return serveFile(env, file);
  const message = 'The workflow ran, but the file that it returns does not exist, or has been deleted.';
  throw new Failure('not_found', message, { instance });
}

/** Which instance a call reached, and how that stands. */
export function outcomeHeaders({ instance, status, replayed }: Outcome): Record<string, string> {
  return { 'workflow-instance': instance, 'workflow-status': status, ...(replayed && REPLAYED) };
}

/** Answers as `/start` does. */
export async function replyTo(env: Env, outcome: Outcome): Promise<Response> {
  const { instance, status } = outcome;
  const reply: Reply = outcome.reply ?? {
    status: 202,
    headers: {},
    body: JSON.stringify({ instance, status }),
    warnings: 0,
  };
  const file = reply.file && !BODILESS.has(reply.status) ? await fileReply(env, instance, reply.file) : undefined;
  // Each call to a `Headers` is slow in workerd, so they are all handed over at once.
  const headers = new Map<string, string>(file?.headers ?? [['content-type', 'application/json']]);
  headers.delete('accept-ranges');
  for (const [name, value] of Object.entries(reply.headers)) {
    if (!RESERVED_HEADERS.has(name))
      headers.set(name, name === 'content-type' && !file ? typeForUtf8(value, reply.body) : value);
  }
  // Added to the workflow's own: a browser enforces every policy, so that can only tighten ours.
  const policy = headers.get('content-security-policy');
  headers.set('content-security-policy', policy ? `${policy}, ${SANDBOX}` : SANDBOX);
  headers.set('x-content-type-options', 'nosniff');
  for (const [name, value] of Object.entries(outcomeHeaders(outcome))) headers.set(name, value);
  if (reply.warnings > 0) headers.set('workflow-warnings', String(reply.warnings));
  return new Response(BODILESS.has(reply.status) ? null : (file?.body ?? reply.body), {
    status: reply.status,
    headers: Object.fromEntries(headers),
  });
}
