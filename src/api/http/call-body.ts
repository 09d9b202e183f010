// The body of a start, a key or a webhook: a payload, and the files that come with it.
import { parse as parseDisposition } from 'content-disposition';
import { Intake, type StoredBytes } from '../../admission/intake.ts';
import type { Json } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import { nameFor } from '../../services/files/types.ts';
import { SECRETS_HEADER } from '../../services/http/http.ts';
import { codingsOf } from '../../services/http/packing.ts';
import { bodyText, isFileBody } from '../../services/http/text.ts';
import { type Chunks, chunksOf, followedBy, openBody, tooLarge, unpackBody } from './body.ts';
import { fileValue, readLargeForm, skimForm } from './multipart.ts';
import { parsePayload } from './payload.ts';
import type { Incoming } from './route.ts';

const FORM = /^multipart\/form-data/i;
const SNIFFED_BYTES = 1024;

export interface BodyReading {
  intake: Intake;
  /** The workflow's `maxUploadBytes`, if it has one for this caller. It is asked only of a body over 1 MiB. */
  limit(): Promise<number | undefined>;
  /** The encoding of text that names none. */
  undeclared?: string | undefined;
  /** Sees each chunk of a body that is over 1 MiB. */
  seen?(chunk: Uint8Array): void;
}

export function intakeFor({ env, request, depth }: Omit<Incoming, 'params'>): Intake {
  return new Intake(env, depth > 0 && request.headers.has(SECRETS_HEADER));
}

function wholeFile({ headers }: Request, intake: Intake, content: Uint8Array | StoredBytes): Json {
  const label = headers.get('content-type') ?? '';
  // It is what curl sends when it is told no type.
  const type = /urlencoded/i.test(label) ? '' : label;
  const { filename } = parseDisposition(headers.get('content-disposition') ?? '').parameters;
  return fileValue(intake, filename || nameFor(type), type, content);
}

export function parseCallBody(bytes: Uint8Array, request: Request, { intake, undeclared }: BodyReading): Json {
  const type = request.headers.get('content-type') ?? '';
  const isFile = !FORM.test(type) && isFileBody(bytes, type) && typeof bodyText(bytes, type, undeclared) !== 'string';
  return isFile ? wholeFile(request, intake, bytes) : parsePayload(bytes, type, undeclared, intake);
}

async function* within(limit: number, chunks: Chunks, seen: BodyReading['seen']): Chunks {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) throw tooLarge(limit);
    seen?.(chunk);
    yield chunk;
  }
}

export async function readLargeBody(sent: Chunks, request: Request, reading: BodyReading): Promise<Json> {
  const { headers } = request;
  const { intake, undeclared, seen } = reading;
  const limit = await reading.limit();
  if (limit === undefined) throw tooLarge(LIMITS.bodyBytes, 'A workflow takes larger files with "maxUploadBytes".');
  if (Number(headers.get('content-length')) > limit) throw tooLarge(limit);
  if (codingsOf(headers).length > 0) throw tooLarge(LIMITS.bodyBytes, 'Send a larger file with no Content-Encoding.');
  const type = headers.get('content-type') ?? '';
  const chunks = within(limit, sent, seen);
  if (FORM.test(type)) return readLargeForm(chunks, type, undeclared, intake);
  const start: Uint8Array[] = [];
  for (let size = 0; size < SNIFFED_BYTES; ) {
    const { done, value } = await chunks.next();
    if (done) break;
    start.push(value);
    size += value.length;
  }
  if (!isFileBody(Buffer.concat(start), type)) {
    throw tooLarge(
      LIMITS.bodyBytes,
      'Text becomes the payload. To have it stored as a file, send it in a multipart form.',
    );
  }
  return wholeFile(request, intake, await intake.store(followedBy(start, chunks)));
}

export async function readCallBody(request: Request, reading: BodyReading): Promise<Json> {
  const sent = await openBody(request);
  if (!(sent instanceof Uint8Array)) return readLargeBody(sent, request, reading);
  return parseCallBody(unpackBody(sent, request.headers), request, reading);
}

/** What was typed into a form that was refused, unread, for the length that it declared. Nothing of it is stored. */
export async function skimRefusedForm({ body, bodyUsed, headers }: Request): Promise<Json | undefined> {
  const type = headers.get('content-type') ?? '';
  if (!body || bodyUsed || !FORM.test(type)) return undefined;
  return skimForm(within(LIMITS.uploadBytes, chunksOf(body), undefined), type).catch(() => undefined);
}
