// An upload in parts, for a file that is larger than one request may be. R2 keeps the parts, where nothing can read or
// list them. All else that is known of the upload is sealed in its ticket, which the caller sends with each call.

import { Buffer } from 'node:buffer';
import { Failure, invalidRequest } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import { HOUR_MS } from '../../language/time/periods.ts';
import type { Env } from '../../platform/env.ts';
import { keyringOf } from '../../platform/keyring.ts';
import { index } from '../index/index.ts';
import { type Arriving, fileTooLarge, hasCode, NO_SUCH_PART, NO_SUCH_UPLOAD } from './bucket.ts';
import { uploadKey } from './layout.ts';
import { deleteUpload, findUpload, isHeld, newUploadId, ownUpload, type Upload } from './uploads.ts';

const PURPOSE = 'upload ticket';
const TICKET_HOURS = 24;
const TICKET_MS = TICKET_HOURS * HOUR_MS;
/** By then no call that came with a valid ticket is still at work. */
export const CLEAR_AFTER_MS = TICKET_MS + HOUR_MS;

export interface PartedUpload extends Upload {
  created: number;
  partBytes: number;
  /** R2's id for it. */
  multipart: string;
}

function noSuchUpload(): Failure {
  const cause = `It was given up, is over ${TICKET_HOURS} hours old, or has been completed.`;
  return new Failure('not_found', `No upload is under way with this ticket. ${cause}`);
}

function multipartOf(env: Env, { id, multipart }: PartedUpload): R2MultipartUpload {
  return env.FILES.resumeMultipartUpload(uploadKey(id), multipart);
}

export function partCount({ size, partBytes }: PartedUpload): number {
  return Math.ceil(size / partBytes);
}

export async function beginUpload(env: Env, file: Omit<Upload, 'id'>): Promise<PartedUpload> {
  if (file.size > LIMITS.fileBytes) throw fileTooLarge();
  const id = newUploadId(env);
  const { uploadId } = await env.FILES.createMultipartUpload(uploadKey(id));
  return { ...file, id, created: env.clock.now(), partBytes: LIMITS.partBytes, multipart: uploadId };
}

export function sealTicket(env: Env, upload: PartedUpload): string {
  return keyringOf(env)
    .seal(PURPOSE, Buffer.from(JSON.stringify(upload)))
    .toString('base64url');
}

export function openTicket(env: Env, ticket: string): PartedUpload {
  const plain = keyringOf(env).open(PURPOSE, Buffer.from(ticket, 'base64url'));
  const upload = plain && (JSON.parse(plain.toString()) as PartedUpload);
  if (!upload || env.clock.now() > upload.created + TICKET_MS) throw noSuchUpload();
  return upload;
}

/** Gives the part's etag. A part that is sent again takes the place of the earlier one. */
export async function storePart(
  env: Env,
  upload: PartedUpload,
  part: number,
  { body, length }: Arriving,
): Promise<string> {
  const parts = partCount(upload);
  if (!Number.isInteger(part) || part < 1 || part > parts) {
    throw invalidRequest(`The parts of this upload are numbered from 1 to ${parts}.`);
  }
  const expected = Math.min(upload.partBytes, upload.size - (part - 1) * upload.partBytes);
  if (length !== expected) {
    const given = length === undefined ? 'has no Content-Length' : `has ${length}`;
    throw invalidRequest(`Part ${part} must have ${expected} bytes, but the request ${given}.`);
  }
  try {
    return (await multipartOf(env, upload).uploadPart(part, body)).etag;
  } catch (error) {
    throw hasCode(error, NO_SUCH_UPLOAD) ? noSuchUpload() : error;
  }
}

async function joinParts(env: Env, upload: PartedUpload, etags: string[]): Promise<void> {
  try {
    await multipartOf(env, upload).complete(etags.map((etag, at) => ({ partNumber: at + 1, etag })));
  } catch (error) {
    // Another call may have joined them: one at the same time, or an earlier one that then broke off.
    if (await env.FILES.head(uploadKey(upload.id))) return;
    if (hasCode(error, NO_SUCH_UPLOAD)) throw noSuchUpload();
    if (!hasCode(error, NO_SUCH_PART)) throw error;
    throw invalidRequest(
      'A part has not been stored under the etag given. List the latest etag of each part, in order.',
    );
  }
}

function list(env: Env, { id, name, size, created }: PartedUpload): Promise<void> {
  return index.putUpload(env, { id, name, size, created });
}

/** Safe to repeat, and a repeat finishes what an earlier call left half done. It never brings back a deleted file. */
export async function completeUpload(env: Env, upload: PartedUpload, etags: string[]): Promise<void> {
  if (etags.length !== partCount(upload)) {
    throw invalidRequest(`This upload has ${partCount(upload)} parts, but "etags" lists ${etags.length}.`);
  }
  if (!(await isHeld(env, upload.id))) {
    await joinParts(env, upload, etags);
    await ownUpload(env, upload);
  } else if (!(await findUpload(env, upload.id))) {
    // Only a stream still holds it.
    throw noSuchUpload();
  }
  await list(env, upload);
}

/** Drops the parts. It does nothing to an upload that has been completed. */
export async function abortUpload(env: Env, upload: PartedUpload): Promise<void> {
  try {
    await multipartOf(env, upload).abort();
  } catch (error) {
    if (!hasCode(error, NO_SUCH_UPLOAD)) throw error;
  }
}

/** The chore that follows every upload in parts. It leaves either a whole file that is listed, or nothing. */
export async function clearUpload(env: Env, upload: PartedUpload): Promise<null> {
  if (await findUpload(env, upload.id)) {
    await list(env, upload);
  } else {
    // If this fails, R2 drops the parts by itself after a week.
    await abortUpload(env, upload).catch(() => undefined);
    await deleteUpload(env, upload.id);
  }
  return null;
}
