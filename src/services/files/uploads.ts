// An upload's bytes stay while anything holds them: its owner, or a stream that reads it.
// So a stream needs no copy of an upload, and deleting one never takes a stream's file away.
import { Failure } from '../../language/failure.ts';
import type { Env } from '../../platform/env.ts';
import { type Arriving, putStream } from './bucket.ts';
import { holdsPrefix, ownerHoldKey, sourceKey, streamHoldKey, uploadKey } from './layout.ts';

export interface Upload {
  id: string;
  name: string;
  size: number;
  charset?: string | undefined;
  /** Set for a file that came with a call. This instance owns it, and knows its name and size. */
  instance?: string | undefined;
}

/** R2 marks none of its errors as passing or lasting, and most pass. */
export function storageFault(error: unknown): never {
  if (error instanceof Failure) throw error;
  const message = 'File storage is out of reach, or the transfer broke off. Try again shortly.';
  throw new Failure('unavailable', message, undefined, { cause: error });
}

export function isUploadId(id: string): boolean {
  return /^fu_[0-9a-f]{32}$/.test(id);
}

export function newUploadId(env: Env): string {
  return `fu_${env.uuid().replaceAll('-', '')}`;
}

/** Makes the stored bytes a file that can be found. */
export async function ownUpload(env: Env, { id, name, size, charset = '' }: Upload): Promise<void> {
  await env.FILES.put(ownerHoldKey(id), '', { customMetadata: { name, size: String(size), charset } });
}

export async function giveUpload(env: Env, id: string, instance: string): Promise<void> {
  await env.FILES.put(ownerHoldKey(id), '', { customMetadata: { instance } });
}

export async function storeUpload(
  env: Env,
  content: Arriving,
  { name, charset = '' }: Pick<Upload, 'name' | 'charset'>,
): Promise<Upload> {
  const id = newUploadId(env);
  const size = await putStream(env, uploadKey(id), content);
  try {
    await ownUpload(env, { id, name, size, charset });
  } catch (error) {
    await deleteUpload(env, id);
    throw error;
  }
  return { id, name, size, charset };
}

export async function findUpload(env: Env, id: string): Promise<Upload | null> {
  const facts = isUploadId(id) ? (await env.FILES.head(ownerHoldKey(id)))?.customMetadata : undefined;
  if (!facts) return null;
  const { name = id, size = 0, charset, instance } = facts;
  return { id, name, size: Number(size), charset: charset || undefined, instance };
}

/**
 * Null if there is no such upload. The hold is placed before the owner's is looked for, and a deletion removes the
 * owner's before it looks for others. R2 is strongly consistent, so one of the two always sees the other.
 */
export async function holdUpload(env: Env, id: string, instance: string, copy: number): Promise<Upload | null> {
  if (!isUploadId(id)) return null;
  // First the note by which the instance's clean-up finds the hold.
  await env.FILES.put(sourceKey(instance, copy), '', { customMetadata: { upload: id } });
  await env.FILES.put(streamHoldKey(id, instance, copy), '');
  return findUpload(env, id);
}

export async function isHeld(env: Env, id: string): Promise<boolean> {
  const { objects, truncated } = await env.FILES.list({ prefix: holdsPrefix(id), limit: 1 });
  return objects.length > 0 || truncated;
}

/**
 * A hold is an object in R2 which says that an upload's owner, or a stream, still needs its bytes. This gives one up,
 * and deletes the bytes if it was the last.
 */
export async function releaseUpload(env: Env, id: string, hold: string): Promise<void> {
  await env.FILES.delete(hold);
  if (!(await isHeld(env, id))) await env.FILES.delete(uploadKey(id));
}

export function deleteUpload(env: Env, id: string): Promise<void> {
  return releaseUpload(env, id, ownerHoldKey(id));
}
