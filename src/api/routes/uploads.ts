import { z } from 'zod';
import { iso } from '../../language/time/iso.ts';
import { choreNamed } from '../../platform/chores.ts';
import type { Env } from '../../platform/env.ts';
import {
  abortUpload,
  beginUpload,
  CLEAR_AFTER_MS,
  completeUpload,
  openTicket,
  type PartedUpload,
  partCount,
  sealTicket,
  storePart,
} from '../../services/files/parts.ts';
import { storageFault } from '../../services/files/uploads.ts';
import { type Route, route } from '../http/route.ts';
import { type BegunUpload, begunUpload, fileItem } from '../shapes.ts';
import { binary, contentOf, fileName } from './files.ts';

const newUpload = z.object({
  name: fileName.min(1).default('upload'),
  size: z.int().min(1).describe('Of the whole file, in bytes.'),
  charset: z.string().max(40).optional().describe('Used when the file is read.'),
});

async function begin(env: Env, file: z.output<typeof newUpload>): Promise<BegunUpload> {
  const upload = await beginUpload(env, file);
  // Before the ticket leaves, so that no part is stored that nothing would clear away.
  await choreNamed<'upload', PartedUpload>(env, `upload/${upload.id}`).begin('upload', upload, CLEAR_AFTER_MS);
  return { ticket: sealTicket(env, upload), parts: partCount(upload), partBytes: upload.partBytes };
}

export const uploadRoutes: Route[] = [
  route(
    {
      method: 'post',
      path: '/uploads',
      summary: 'Begin to upload a file in parts',
      access: 'admin',
      body: newUpload,
      status: 201,
      response: begunUpload,
      errors: ['too_large'],
    },
    ({ env, body }) => begin(env, body).catch(storageFault),
  ),
  route(
    {
      method: 'put',
      path: '/uploads/{ticket}/parts/{number}',
      summary: 'Send one part of an upload',
      description: 'Parts are numbered from 1, and need a `Content-Length`. They may be sent in any order, and again.',
      access: 'admin',
      rawBody: { 'application/octet-stream': binary },
      response: z.object({ etag: z.string() }),
      errors: ['invalid_request', 'not_found'],
    },
    async ({ env, request, params }) => {
      const upload = openTicket(env, params.ticket);
      return { etag: await storePart(env, upload, Number(params.number), contentOf(request)).catch(storageFault) };
    },
  ),
  route(
    {
      method: 'post',
      path: '/uploads/{ticket}/complete',
      summary: 'Join the parts of an upload into a file',
      description: 'Calling it again gives the same file.',
      access: 'admin',
      body: z.object({ etags: z.array(z.string().min(1)).describe('The latest `etag` of each part, in order.') }),
      status: 201,
      response: fileItem,
      errors: ['invalid_request', 'not_found'],
    },
    async ({ env, params, body }) => {
      const upload = openTicket(env, params.ticket);
      await completeUpload(env, upload, body.etags).catch(storageFault);
      const { id, name, size, created } = upload;
      return { id, name, size, created: iso(created), instance: null, workflow: null };
    },
  ),
  route(
    {
      method: 'delete',
      path: '/uploads/{ticket}',
      summary: 'Give up an upload, and drop its parts',
      description: 'If it has been completed, its file stays.',
      access: 'admin',
      status: 204,
      errors: ['not_found'],
    },
    ({ env, params }) => abortUpload(env, openTicket(env, params.ticket)).catch(storageFault),
  ),
];
